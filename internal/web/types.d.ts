// The parts of the replies that the page reads. openapi.yaml is the reference.

type Model = "rocroller" | "hardware";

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
  inverse: { row: string; col: string };
  triton?: string;
  banks: number[][];
  warnings?: Warning[];
}
interface TileAccess { opcode?: string; row?: string; col?: string; store?: string; load?: string; weight?: number | string }
interface Verdict { valid: boolean; reason?: string; conflict_cycles?: number; extra_bytes?: number }
interface OptimizeReply {
  bank_count: number;
  baseline: Layout;
  layouts: Layout[];
  narrower?: { message: string };
  candidates?: Verdict[];
  warnings?: Warning[];
}

interface Step { text: string; start_cycle: number; stall_cycles: number; cause?: string }
interface Breakdown {
  stall_cycles_by_cause: Record<string, number>;
  bounds: Record<string, number>;
  bottleneck: string;
  matrix_flops: number;
  matrix_utilization: number;
}
interface Loop extends Breakdown {
  label: string;
  first_line: number;
  last_line: number;
  cycles_per_iteration: number;
  executions?: number;
  measured_cycles?: number;
}

interface ScheduleRow extends Step { stream: number; wait: Record<string, number>; warnings?: Warning[] }
interface ScheduleReply { procedure: string; assembly: string; total_cycles: number; loops: Loop[]; rows: ScheduleRow[] }

interface LDSInstruction extends Place, Partial<Cost> {
  text: string;
  status: string;
  opcode?: string;
  addresses?: (number | null)[][];
  worst?: { conflict_cycles: number; addresses?: (number | null)[][] };
}
interface Edit { line: number; action: "insert_before" | "replace" | "delete"; text?: string }
interface Finding extends Partial<Place> {
  rule: string;
  severity: "error" | "warning" | "note";
  message: string;
  saving_cycles?: number;
  waves?: number[];
  related?: Place[];
  edits?: Edit[];
}
interface Resources {
  vgprs?: number;
  sgprs?: number;
  lds_bytes?: number;
  spilled_registers?: number;
  waves_per_simd?: number;
  workgroups_per_cu?: number;
  limited_by?: "vgprs" | "sgprs" | "lds" | "waves" | "workgroups";
  give_up?: { vgprs?: number; sgprs?: number; lds_bytes?: number };
}
interface Prediction extends Breakdown { cycles: number; workgroups_per_cu: number; seconds?: number; trips_assumed?: boolean }
interface Span { start_cycle: number; cycles: number; line: number; unit?: string; cause?: string }
interface Activity { loop?: string; cycles: number; waves: { workgroup: number; wave: number; spans: Span[] }[] }
interface BufferLayout extends Layout { remap: string; workgroups_per_cu: number; saving_cycles?: number }
interface LDSBuffer {
  start: number;
  bytes: number;
  lines: number[];
  rows: number;
  pitch_bytes: number;
  element_bytes: number;
  conflict_cycles: number;
  workgroups_per_cu: number;
  bank_count: number;
  banks: number[][];
  layouts: BufferLayout[];
  reason?: string;
  narrower?: { message: string };
  warnings?: Warning[];
}
interface Calibration { memory_latency_cycles: number; memory_bytes_per_cycle: number }
interface KernelRow extends Step, Place { code_address?: string; measured_cycles?: number; predicted_cycles?: number }
interface Kernel {
  name: string;
  demangled_name?: string;
  function?: boolean;
  arch: string;
  target_id?: string;
  wave_size: number;
  workgroup: number[];
  summary: { errors: number; total_conflict_cycles: number; complete: boolean };
  findings: Finding[];
  lds: LDSInstruction[];
  buffers?: LDSBuffer[];
  loops: Loop[];
  resources: Resources;
  prediction: Prediction;
  activity?: Activity;
  calibration?: Calibration;
  assumptions: { default_trips: number };
  rows: KernelRow[];
}
interface AssemblyReply { kernels: Kernel[]; calibration?: Calibration; warnings?: Warning[] }
interface FixReply {
  assembly: string;
  diff: string;
  kernels: { before: { prediction: Prediction }; after: { prediction: Prediction }; declined?: { reason: string }[]; warnings?: Warning[] }[];
}
interface Comparison { work: string; variants: { name: string; rank: number; relative_time: number; errors: number }[] }

// The page's own types.

type Child = Node | string | number | false | undefined;
type Attributes = Record<string, string | number | boolean | undefined | ((event: Event) => void)>;
type Field = HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement;
type Figure = [label: string, value: number | string, isBad?: boolean];
type Panel = import("./static/panel.js").Panel;

interface Lane { label: string; marks: { start: number; length: number; kind: string; isStall: boolean; title: string }[] }

/** A text, or a binary. It never changes: an edit makes another, which can name the one before it. */
interface KernelFile { id: string; name: string; content: string | Blob; undo?: { id: string; what: string } }

/** A POST, of a file with options or of JSON. */
interface Call { path: string; query?: Record<string, string>; file?: KernelFile; body?: object }

/** One sentence, and what goes below it. */
interface Answer { headline: Child; body: Child[] }

interface View {
  /** Decides which GPUs are offered. */
  route: string;
  /** The form's values when the URL has none; a list fills repeated rows. */
  example: Record<string, string | string[]>;
  /** What each link to another example changes, by its data-try. */
  variations?: Record<string, Record<string, string | string[]>>;
  /** The names under which the URL holds what was picked in the answer. */
  choices: string[];
  setUp?(panel: Panel): void;
  answer(values: URLSearchParams, signal: AbortSignal, panel: Panel): Promise<Answer>;
}

/** What the parts of one kernel's report work from. */
interface Subject {
  kernel: Kernel;
  file: KernelFile;
  isEditable: boolean;
  /** Those that audit this kernel alone. */
  options: Record<string, string>;
  /** Audits it again, with more options. */
  again(more: Record<string, string>): Promise<Kernel>;
  /** Its audit with what takes longer: the activity and the layouts. */
  extras: Promise<Kernel>;
  /** A link to a line of the listing. */
  jump(line: number, label?: string): HTMLElement;
  signal: AbortSignal;
  panel: Panel;
  workbench: import("./static/workbench.js").Workbench;
}
