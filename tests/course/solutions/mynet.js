// A correct solution to all nine stages, written from the protocol alone.
// It favours map and reduce, so it sums in another order than glassnet does.

class InvalidRequestError extends Error {}

function assertValid(condition, message) {
  if (!condition) throw new InvalidRequestError(message);
}

const sum = (values) => values.reduceRight((total, value) => total + value, 0);
const mean = (values) => sum(values) / values.length;
const getColumn = (rows, j) => rows.map((row) => row[j]);

function linear(weights, bias, x) {
  assertValid(weights.length === x.length, "weights and x differ in length");
  return bias + sum(weights.map((w, j) => w * x[j]));
}

const sigmoid = (z) => 1 / (1 + Math.exp(-z));
const squaredError = (a, y) => 0.5 * (a - y) ** 2;
const applyStep = (value, gradient, rate) => value - rate * gradient;

function computeMeanLoss(predictions, targets) {
  assertValid(predictions.length > 0, "no predictions");
  assertValid(predictions.length === targets.length, "predictions and targets differ in length");
  return mean(predictions.map((p, i) => squaredError(p, targets[i])));
}

function step(weights, bias, gradW, gradB, rate) {
  assertValid(weights.length === gradW.length, "weights and grad_w differ in length");
  return {
    weights: weights.map((w, j) => applyStep(w, gradW[j], rate)),
    bias: applyStep(bias, gradB, rate),
  };
}

function trainEpoch({ weights, bias }, samples, rate) {
  const outputs = samples.map(({ x }) => sigmoid(linear(weights, bias, x)));
  const loss = computeMeanLoss(outputs, getColumn(samples, "y"));
  const deltas = outputs.map((p, i) => (p - samples[i].y) * p * (1 - p));
  const gradW = weights.map((_, j) => mean(deltas.map((delta, i) => delta * samples[i].x[j])));
  return { ...step(weights, bias, gradW, mean(deltas), rate), loss };
}

function softmax(scores) {
  const top = Math.max(...scores);
  const powers = scores.map((z) => Math.exp(z - top));
  return powers.map((power) => power / sum(powers));
}

const ACTIVATE = {
  linear: (scores) => scores,
  relu: (scores) => scores.map((z) => Math.max(0, z)),
  tanh: (scores) => scores.map(Math.tanh),
  sigmoid: (scores) => scores.map(sigmoid),
  softmax,
};

const SLOPE = {
  linear: () => 1,
  relu: (z) => (z > 0 ? 1 : 0),
  tanh: (z) => 1 - Math.tanh(z) ** 2,
  sigmoid: (z) => sigmoid(z) * (1 - sigmoid(z)),
};

const ROW_LOSS = {
  "squared-error": (z, a, y) => sum(a.map((value, k) => squaredError(value, y[k]))),
  "binary-cross-entropy": (z, a, y) =>
    sum(z.map((s, k) => Math.max(s, 0) - y[k] * s + Math.log1p(Math.exp(-Math.abs(s))))),
  "cross-entropy": (z, a, y) => {
    const top = Math.max(...z);
    return top + Math.log(sum(z.map((s) => Math.exp(s - top)))) - z[y.indexOf(1)];
  },
};

function forward(layers, x) {
  assertValid(layers.length > 0, "no layers");
  const z = [];
  const a = [x];
  for (const { weights, biases, activation } of layers) {
    assertValid(weights.length === biases.length, "weights and biases differ in length");
    z.push(weights.map((row, k) => linear(row, biases[k], a.at(-1))));
    a.push(ACTIVATE[activation](z.at(-1)));
  }
  return { z, a };
}

function backpropagate(layers, loss, { x, y }) {
  const { z, a } = forward(layers, x);
  assertValid(y.length === a.at(-1).length, "y and the last layer differ in length");
  const slope = (l, k) => SLOPE[layers[l].activation](z[l][k]);
  let delta = a.at(-1).map((value, k) => value - y[k]);
  if (loss === "squared-error") delta = delta.map((d, k) => d * slope(layers.length - 1, k));
  const gradients = [];
  for (let l = layers.length - 1; l >= 0; l--) {
    gradients[l] = { weights: delta.map((d) => a[l].map((input) => d * input)), biases: delta };
    if (l === 0) break;
    const back = a[l].map((_, j) => sum(delta.map((d, k) => d * layers[l].weights[k][j])));
    delta = back.map((d, j) => d * slope(l - 1, j));
  }
  return { loss: ROW_LOSS[loss](z.at(-1), a.at(-1), y), gradients };
}

function backward(layers, loss, samples) {
  assertValid(samples.length > 0, "no samples");
  const rows = samples.map((sample) => backpropagate(layers, loss, sample));
  const average = (select) => mean(rows.map((row) => select(row.gradients)));
  return {
    loss: mean(getColumn(rows, "loss")),
    gradients: layers.map(({ weights, biases }, l) => ({
      weights: weights.map((row, k) => row.map((_, j) => average((g) => g[l].weights[k][j]))),
      biases: biases.map((_, k) => average((g) => g[l].biases[k])),
    })),
  };
}

const STAGES = {
  linear: (r) => ({ z: linear(r.weights, r.bias, r.x) }),
  activate: (r) => {
    assertValid(typeof r.z === "number", "z is not a number");
    return { activation: sigmoid(r.z) };
  },
  loss: (r) => ({ loss: computeMeanLoss(r.predictions, r.targets) }),
  step: (r) => step(r.weights, r.bias, r.grad_w, r.grad_b, r.learning_rate),
  "train-epoch": (r) => trainEpoch(r, r.samples, r.learning_rate),
  "train-and-predict": (r) => {
    assertValid(r.samples.length > 0 && r.epochs > 0, "samples and epochs must not be empty or zero");
    let neuron = { weights: r.samples[0].x.map(() => 0), bias: 0 };
    for (let e = 0; e < r.epochs; e++) neuron = trainEpoch(neuron, r.samples, r.learning_rate);
    const predictClass = (x) => (sigmoid(linear(neuron.weights, neuron.bias, x)) >= 0.5 ? 1 : 0);
    return { predictions: r.test_inputs.map(predictClass) };
  },
  forward: (r) => ({ activations: forward(r.layers, r.x).a.slice(1) }),
  backward: (r) => backward(r.layers, r.loss, r.samples),
  "train-network": (r) => {
    assertValid(r.epochs > 0 && r.batch_size > 0, "epochs and batch_size must be positive");
    let layers = r.layers;
    for (let e = 0; e < r.epochs; e++) {
      for (let start = 0; start < r.samples.length; start += r.batch_size) {
        const batch = r.samples.slice(start, start + r.batch_size);
        const { gradients } = backward(layers, r.loss, batch);
        const updateVector = (values, slopes) =>
          values.map((value, j) => applyStep(value, slopes[j], r.learning_rate));
        layers = layers.map((layer, l) => ({
          activation: layer.activation,
          weights: layer.weights.map((row, k) => updateVector(row, gradients[l].weights[k])),
          biases: updateVector(layer.biases, gradients[l].biases),
        }));
      }
    }
    return {
      layers: layers.map(({ weights, biases }) => ({ weights, biases })),
      loss: backward(layers, r.loss, r.samples).loss,
    };
  },
};

const roundNumber = (_, value) => (typeof value === "number" ? Number(value.toFixed(4)) : value);

let text = "";
process.stdin.on("data", (chunk) => (text += chunk));
process.stdin.on("end", () => {
  try {
    const request = JSON.parse(text);
    assertValid(Object.hasOwn(STAGES, request.op), "unknown op");
    console.log(JSON.stringify(STAGES[request.op](request), roundNumber));
  } catch (error) {
    if (!(error instanceof InvalidRequestError)) throw error;
    console.error(`error: ${error.message}`);
    process.exitCode = 1;
  }
});
