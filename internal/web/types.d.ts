// The parts of the replies that the page reads. openapi.yaml is the reference.

type Model = "rocroller" | "hardware";
type Cause = "command_queue" | "data_queue" | "wait_lds" | "wait_vmem" | "wait_smem" | "matrix" | "nop" | "barrier";

interface Warning { code: string; message: string; line?: number }
interface Place { line: number; source?: { file: string; line: number } }
interface Fault { pointer: string; detail: string; line?: number }
interface Cost { cycles: number; conflict_cycles: number; ways: number }

interface Target {
  arch: string;
  products: string[];
  wave_sizes: number[];
  routes: Record<string, Model[]>;
  opcodes: Record<string, string[]>;
}

interface Group {
  wave: number;
  pass: number;
  lanes: number[];
  addresses: number[];
  banks: number[][];
  cycles: number;
  conflicting_banks: number[];
}
interface AccessResult extends Cost {
  data_cycles: number;
  misaligned_cycles?: number;
  evidence?: string;
  warnings?: Warning[];
  groups?: Group[];
  banks: unknown[];
}
interface AnalyzeReply { results: AccessResult[] }

interface Layout {
  kind: string;
  cycles: number;
  conflict_cycles: number;
  extra_bytes: number;
  accesses: Cost[];
  address: string;
  address_python: string;
  triton?: string;
  banks: number[][];
  warnings?: Warning[];
}
interface OptimizeReply { bank_count: number; baseline: Layout; layouts: Layout[]; warnings?: Warning[] }

interface Step { text: string; start_cycle: number; stall_cycles: number; cause?: Cause }
interface Loop {
  label: string;
  first_line: number;
  last_line: number;
  cycles_per_iteration: number;
  stall_cycles_by_cause: Record<string, number>;
}

interface ScheduleRow extends Step { stream: number; wait: Record<string, number>; warnings?: Warning[] }
interface ScheduleReply { assembly: string; total_cycles: number; loops: Loop[]; rows: ScheduleRow[] }

interface LDSInstruction extends Place, Partial<Cost> {
  text: string;
  status: "known" | "assumed" | "unknown" | "no_address";
  reason?: string;
  warnings?: Warning[];
  opcode?: string;
  addresses?: (number | null)[][];
}
interface Kernel {
  name: string;
  wave_size: number;
  workgroup: number[];
  warnings?: Warning[];
  summary: { conflict_cycles: number; missing_waits: number; hazards: number; complete: boolean };
  lds: LDSInstruction[];
  findings: (Place & { rule: string; severity: string; message: string })[];
  waits: (Place & { kind: string; message: string; fix: string })[];
  hazards: (Place & { producer_line: number; nops: number; fix: string; severity: "error" | "warning"; message: string })[];
  total_cycles: number;
  loops: Loop[];
  rows: (Step & Place & { waits_for_line?: number })[];
}
interface AssemblyReply { arch: string; kernels: Kernel[]; warnings?: Warning[] }

// The page's own types.

type Child = Node | string | number | false | undefined;
type Attributes = Record<string, string | number | boolean | undefined | ((event: Event) => void)>;

/** A POST. A body of text is a file; any other is sent as JSON. */
interface Call { path: string; body: object | string }

interface View {
  /** Decides which GPUs are offered. */
  route: string;
  /** The form's values when the URL has none; a list fills repeated rows. */
  example: Record<string, string | string[]>;
  /** A field that is too long for a URL, and is kept in the tab's storage. */
  stored?: string;
  /** Asks the service, and returns one sentence and what goes below it. */
  answer(values: URLSearchParams, signal: AbortSignal): Promise<{ headline: string; body: Child[] }>;
}

interface Finding extends Place { kind: string; severity: "error" | "cost" | "note"; text: string; cycles?: number; fix?: string }
