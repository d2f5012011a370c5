/** The messages of `glassnet_site.course`, and the data that the build puts in the page. */

export type Language = "python" | "javascript";
export type Status = "passed" | "failed" | "not-started";

export type Progress = Record<Language, { program: string | null; statuses: Status[] }>;

export interface Limits {
  timeoutSeconds: number;
  maxOutputBytes: number;
}

export interface CourseData {
  starters: Record<Language, string>;
  limits: Limits;
}

export interface ProcessResult {
  stdout: string;
  stderr: string;
  exit_code: number;
  /** Completes "your program …" if the runner stopped it, and is empty otherwise. */
  kill_reason: string;
}

export interface StageResult {
  stage: number;
  op: string;
  status: Status;
  case_count: number;
  failed_count: number;
  mistakes: string[];
  format_mistakes: string[];
  explanation: string[];
  example: Example | null;
}

export interface Example {
  description: string;
  request: string;
  /** Empty if the request must be refused. */
  expected: string;
  stdout: string;
  stderr: string;
  worked_solution: string[];
}

export interface ExpectedBoundary {
  points: [number, number][];
  labels: number[];
  probabilities: number[];
}

export type ProgramBoundary = { probabilities: number[]; agreement: number } | { failure: string };
