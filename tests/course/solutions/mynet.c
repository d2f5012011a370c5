/* A correct solution to all nine stages, written from the protocol alone.
   The tests put mistakes into it by replacing parts of this text. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_SIZE 16 /* the most layers, and the most units in one */
#define FOR(i, n) for (int i = 0; i < (n); i++)

static void require(int condition, const char *message) {
    if (condition) return;
    fprintf(stderr, "error: %s\n", message);
    exit(1);
}

/* Reading */

typedef struct Json {
    char *key, *text;
    double number;
    int count;
    struct Json *items;
} Json;

static char input[1 << 20], *cursor = input;

static Json parse_json(void) {
    Json value = {0};
    cursor += strspn(cursor, " \t\r\n,:");
    if (*cursor == '"') {
        value.text = ++cursor;
        cursor = strchr(cursor, '"');
        *cursor++ = 0;
    } else if (*cursor == '[' || *cursor == '{') {
        int object = *cursor++ == '{';
        while (cursor += strspn(cursor, " \t\r\n,"), *cursor != ']' && *cursor != '}') {
            char *key = object ? parse_json().text : NULL;
            value.items = realloc(value.items, (value.count + 1) * sizeof(Json));
            value.items[value.count] = parse_json();
            value.items[value.count++].key = key;
        }
        cursor++;
    } else {
        char *start = cursor;
        value.number = strtod(start, &cursor);
        require(cursor != start, "not JSON");
    }
    return value;
}

static Json get_field(Json object, const char *key) {
    FOR(i, object.count) if (!strcmp(object.items[i].key, key)) return object.items[i];
    require(0, "a field is missing");
    return object;
}

static int equals(const char *a, const char *b) { return !strcmp(a, b); }

typedef struct { int n; double v[MAX_SIZE]; } Vector;

static Vector to_vector(Json list) {
    Vector result = {.n = list.count};
    FOR(i, list.count) result.v[i] = list.items[i].number;
    return result;
}

/* Printing */

static void print_text(const char *text) { fputs(text, stdout); }

static void print_number(double value) {
    char text[400];
    char *end = text + sprintf(text, "%.4f", value);
    while (end[-1] == '0') *--end = 0;
    if (end[-1] == '.') *--end = 0;
    print_text(equals(text, "-0") ? "0" : text);
}

static void print_vector(Vector values) {
    print_text("[");
    FOR(i, values.n) { if (i) print_text(","); print_number(values.v[i]); }
    print_text("]");
}

/* One neuron */

typedef struct { Vector w; double b; } Neuron;

static double linear(Vector w, double b, Vector x) {
    require(w.n == x.n, "weights and x differ in length");
    double z = 0;
    FOR(j, w.n) z += w.v[j] * x.v[j];
    return z + b;
}

static double sigmoid(double z) { return 1 / (1 + exp(-z)); }
static double sigmoid_slope(double a) { return a * (1 - a); }
static double squared_error(double a, double y) { return 0.5 * (a - y) * (a - y); }
static double mean_loss(double total, int rows) { return total / rows; }

static void step(Neuron *neuron, Neuron gradient, double rate) {
    require(neuron->w.n == gradient.w.n, "weights and grad_w differ in length");
    FOR(j, neuron->w.n) neuron->w.v[j] -= rate * gradient.w.v[j];
    neuron->b -= rate * gradient.b;
}

static void accumulate(Neuron *sums, double delta, Vector x) {
    sums->w.n = x.n;
    FOR(j, x.n) sums->w.v[j] += delta * x.v[j];
    sums->b += delta;
}

static Neuron mean_gradient(Neuron sums, int rows) {
    FOR(j, sums.w.n) sums.w.v[j] /= rows;
    sums.b /= rows;
    return sums;
}

static double train_epoch(Neuron *neuron, Json samples, double rate) {
    require(samples.count > 0, "no samples");
    Neuron sums = {0};
    double loss = 0;
    FOR(i, samples.count) {
        Vector x = to_vector(get_field(samples.items[i], "x"));
        double y = get_field(samples.items[i], "y").number;
        double p = sigmoid(linear(neuron->w, neuron->b, x));
        double delta = (p - y) * sigmoid_slope(p);
        loss += squared_error(p, y);
        accumulate(&sums, delta, x);
    }
    step(neuron, mean_gradient(sums, samples.count), rate);
    return mean_loss(loss, samples.count);
}

/* A network */

typedef struct { int n; Neuron unit[MAX_SIZE]; const char *kind; Vector in, z, a; } Layer;

static Layer net[MAX_SIZE];
static Neuron gradient[MAX_SIZE][MAX_SIZE];
static int depth;

static void read_layers(Json layers) {
    require((depth = layers.count) > 0, "no layers");
    FOR(l, depth) {
        Json weights = get_field(layers.items[l], "weights");
        Vector biases = to_vector(get_field(layers.items[l], "biases"));
        require(weights.count == biases.n, "weights and biases differ in length");
        net[l].n = net[l].z.n = net[l].a.n = biases.n;
        net[l].kind = get_field(layers.items[l], "activation").text;
        FOR(k, biases.n) net[l].unit[k] = (Neuron){to_vector(weights.items[k]), biases.v[k]};
    }
}

static double log_sum_exp(Vector z) {
    double top = z.v[0], sum = 0;
    FOR(k, z.n) top = fmax(top, z.v[k]);
    FOR(k, z.n) sum += exp(z.v[k] - top);
    return top + log(sum);
}

static double activate(const char *kind, Vector z, int k) {
    if (equals(kind, "softmax")) return exp(z.v[k] - log_sum_exp(z));
    if (equals(kind, "sigmoid")) return sigmoid(z.v[k]);
    if (equals(kind, "tanh")) return tanh(z.v[k]);
    return equals(kind, "relu") ? fmax(z.v[k], 0) : z.v[k];
}

static double slope(const Layer *layer, int k) {
    double z = layer->z.v[k], a = layer->a.v[k];
    if (equals(layer->kind, "sigmoid")) return sigmoid_slope(a);
    if (equals(layer->kind, "tanh")) return 1 - a * a;
    return equals(layer->kind, "relu") ? z > 0 : 1;
}

static void forward(Vector x) {
    for (Layer *layer = net; layer < net + depth; x = layer++->a) {
        layer->in = x;
        FOR(k, layer->n) layer->z.v[k] = linear(layer->unit[k].w, layer->unit[k].b, x);
        FOR(k, layer->n) layer->a.v[k] = activate(layer->kind, layer->z, k);
    }
}

static double row_loss(const char *loss, const Layer *last, Vector y) {
    double sum = 0;
    FOR(k, y.n) {
        double z = last->z.v[k];
        if (equals(loss, "squared-error")) sum += squared_error(last->a.v[k], y.v[k]);
        else if (equals(loss, "cross-entropy")) sum += y.v[k] * (log_sum_exp(last->z) - z);
        else sum += fmax(z, 0) - y.v[k] * z + log1p(exp(-fabs(z)));
    }
    return sum;
}

/* Leaves the batch's mean gradient in `gradient`, and returns its mean loss. */
static double backward(const char *loss, Json *batch, int rows) {
    require(rows > 0, "no samples");
    memset(gradient, 0, sizeof gradient);
    Layer *last = &net[depth - 1];
    double total = 0;
    FOR(i, rows) {
        Vector y = to_vector(get_field(batch[i], "y")), delta = y;
        require(y.n == last->n, "y and the last layer differ in length");
        forward(to_vector(get_field(batch[i], "x")));
        total += row_loss(loss, last, y);
        FOR(k, y.n) delta.v[k] = last->a.v[k] - y.v[k];
        if (equals(loss, "squared-error")) FOR(k, y.n) delta.v[k] *= slope(last, k);
        for (int l = depth - 1; l >= 0; l--) {
            Vector back = {.n = net[l].in.n};
            FOR(k, net[l].n) accumulate(&gradient[l][k], delta.v[k], net[l].in);
            FOR(k, net[l].n) FOR(j, back.n) back.v[j] += net[l].unit[k].w.v[j] * delta.v[k];
            if (l > 0) FOR(j, back.n) back.v[j] *= slope(&net[l - 1], j);
            delta = back;
        }
    }
    FOR(l, depth) FOR(k, net[l].n) gradient[l][k] = mean_gradient(gradient[l][k], rows);
    return mean_loss(total, rows);
}

static void print_layer(int l, const Neuron *units) {
    Vector biases = {.n = net[l].n};
    print_text(l ? ",{\"weights\":[" : "{\"weights\":[");
    FOR(k, biases.n) { if (k) print_text(","); print_vector(units[k].w); biases.v[k] = units[k].b; }
    print_text("],\"biases\":"); print_vector(biases); print_text("}");
}

/* The stages */

#define NUMBER(key) get_field(request, key).number
#define VECTOR(key) to_vector(get_field(request, key))

static void print_neuron(Neuron neuron) {
    print_text("{\"weights\":"); print_vector(neuron.w); print_text(",\"bias\":"); print_number(neuron.b);
}

int main(void) {
    require(fread(input, 1, sizeof input - 1, stdin) > 0, "no request");
    Json request = parse_json();
    const char *op = get_field(request, "op").text;
    if (equals(op, "linear")) {
        double z = linear(VECTOR("weights"), NUMBER("bias"), VECTOR("x"));
        print_text("{\"z\":"); print_number(z);
    } else if (equals(op, "activate")) {
        double a = sigmoid(NUMBER("z"));
        print_text("{\"activation\":"); print_number(a);
    } else if (equals(op, "loss")) {
        Vector p = VECTOR("predictions"), y = VECTOR("targets");
        require(p.n > 0 && p.n == y.n, "predictions and targets are empty or differ in length");
        double total = 0;
        FOR(i, p.n) total += squared_error(p.v[i], y.v[i]);
        print_text("{\"loss\":"); print_number(mean_loss(total, p.n));
    } else if (equals(op, "step")) {
        Neuron neuron = {VECTOR("weights"), NUMBER("bias")};
        step(&neuron, (Neuron){VECTOR("grad_w"), NUMBER("grad_b")}, NUMBER("learning_rate"));
        print_neuron(neuron);
    } else if (equals(op, "train-epoch")) {
        Neuron neuron = {VECTOR("weights"), NUMBER("bias")};
        double loss = train_epoch(&neuron, get_field(request, "samples"), NUMBER("learning_rate"));
        print_neuron(neuron); print_text(",\"loss\":"); print_number(loss);
    } else if (equals(op, "train-and-predict")) {
        Json samples = get_field(request, "samples"), tests = get_field(request, "test_inputs");
        require(samples.count > 0 && NUMBER("epochs") > 0, "no samples or no epochs");
        Neuron neuron = {.w.n = get_field(samples.items[0], "x").count};
        FOR(e, NUMBER("epochs")) train_epoch(&neuron, samples, NUMBER("learning_rate"));
        print_text("{\"predictions\":[");
        FOR(i, tests.count) {
            if (i) print_text(",");
            print_number(sigmoid(linear(neuron.w, neuron.b, to_vector(tests.items[i]))) >= 0.5);
        }
        print_text("]");
    } else if (equals(op, "forward")) {
        read_layers(get_field(request, "layers"));
        forward(VECTOR("x"));
        print_text("{\"activations\":[");
        FOR(l, depth) { if (l) print_text(","); print_vector(net[l].a); }
        print_text("]");
    } else if (equals(op, "backward")) {
        Json samples = get_field(request, "samples");
        read_layers(get_field(request, "layers"));
        double loss = backward(get_field(request, "loss").text, samples.items, samples.count);
        print_text("{\"loss\":"); print_number(loss); print_text(",\"gradients\":[");
        FOR(l, depth) print_layer(l, gradient[l]);
        print_text("]");
    } else {
        require(equals(op, "train-network"), "unknown op");
        Json samples = get_field(request, "samples");
        const char *loss = get_field(request, "loss").text;
        int size = NUMBER("batch_size");
        double rate = NUMBER("learning_rate");
        require(size > 0 && NUMBER("epochs") > 0, "batch_size and epochs must be positive");
        read_layers(get_field(request, "layers"));
        FOR(e, NUMBER("epochs")) for (int start = 0; start < samples.count; start += size) {
            int rows = fmin(size, samples.count - start);
            backward(loss, samples.items + start, rows);
            FOR(l, depth) FOR(k, net[l].n) step(&net[l].unit[k], gradient[l][k], rate);
        }
        double after = backward(loss, samples.items, samples.count);
        print_text("{\"layers\":[");
        FOR(l, depth) print_layer(l, net[l].unit);
        print_text("],\"loss\":"); print_number(after);
    }
    print_text("}\n");
    return 0;
}
