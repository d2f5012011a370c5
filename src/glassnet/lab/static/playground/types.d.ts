import type { RunClient } from "../shared/client.js";
import type { Component } from "../shared/types";
import type { PlaygroundMetadata, PlaygroundState } from "./messages";

export type PlaygroundClient = RunClient<PlaygroundState, PlaygroundMetadata>;
export type PlaygroundComponent = Component<PlaygroundState, PlaygroundMetadata>;
