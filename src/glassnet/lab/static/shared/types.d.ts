// The pages' own types. messages.d.ts has what `Lab.dispatch` takes and returns.

import type { Action, Inspection, RunMetadata, RunState } from "./messages";

/** One value for each parameter. */
export type ByLayer<T = number> = { weights: T[][]; biases: T[] }[];

export type Dispatch = (action: Action) => unknown;

/** An element that is rendered from each state of a run. */
export interface Component<State = RunState, Metadata = RunMetadata> {
  element: HTMLElement;
  render(state: State, metadata: Metadata): void;
}

export interface InspectorContext {
  state: RunState;
  metadata: RunMetadata;
  inspection: Inspection;
  dispatch: Dispatch;
}
