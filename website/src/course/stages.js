/** Each stage's short title, and the moment in the lesson that shows its idea. */

export const STAGES = [
  {
    title: "Neuron",
    lessonQuery: "phase=loss&focus=unit.0.1.0",
    lessonPhase: "Forward",
    lessonText: "Unit h2 multiplies each input by its weight and adds its bias.",
  },
  {
    title: "Sigmoid",
    lessonQuery: "phase=loss&focus=unit.1.0.0",
    lessonPhase: "Forward",
    lessonText: "The output unit turns its score into a probability.",
  },
  {
    title: "Loss",
    lessonQuery: "phase=backward",
    lessonPhase: "Loss",
    lessonText: "Each row of a batch gets a loss, and the batch gets their mean.",
  },
  {
    title: "Update",
    lessonQuery: "update=1",
    lessonPhase: "Update",
    lessonText: "Each parameter moves against its gradient, scaled by the learning rate.",
  },
  {
    title: "Gradient",
    lessonQuery: "phase=update&focus=weight.1.0.1",
    lessonPhase: "Backward",
    lessonText: "The chain rule gives the gradient of one output weight, factor by factor.",
  },
  {
    title: "Training",
    lessonQuery: "batch=all&update=30",
    lessonPhase: "Update",
    lessonText: "Thirty epochs on all rows at once lower the loss and move the boundary.",
  },
  {
    title: "Layers",
    lessonQuery: "phase=loss",
    lessonPhase: "Forward",
    lessonText: "The hidden layer's activations become the output layer's inputs.",
  },
  {
    title: "Backprop",
    lessonQuery: "phase=update",
    lessonPhase: "Backward",
    lessonText: "The error travels back through two layers to a hidden weight.",
  },
  {
    title: "Batches",
    lessonQuery: "update=2",
    lessonPhase: "Update",
    lessonText: "Four rows in batches of two make two updates in one epoch.",
  },
];
