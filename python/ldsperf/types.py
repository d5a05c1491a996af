"""The requests and replies. Generated from openapi.yaml, which describes each field; do not edit."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypedDict

if TYPE_CHECKING:
    from typing_extensions import Required


class AccessResult(TypedDict, total=False):
    banks: Sequence[AccessResultBanksItem]
    conflict_cycles: Required[int]
    cycles: Required[int]
    data_cycles: Required[int]
    evidence: Literal["measured", "documented", "assumed"]
    groups: Sequence[AccessResultGroupsItem]
    issue_cycles: Required[int]
    misaligned_cycles: int
    warnings: Sequence[WarningsItem]
    ways: Required[int]


class AccessResultBanksItem(TypedDict, total=False):
    bank: Required[int]
    imbalanced: Required[bool]
    work_items: Required[int]


AccessResultGroupsItem = TypedDict("AccessResultGroupsItem", {
    "addresses": "Required[Sequence[int]]",
    "banks": "Required[Sequence[Sequence[int]]]",
    "conflicting_banks": "Required[Sequence[int]]",
    "contended_banks": "Required[Sequence[int]]",
    "cycles": "Required[int]",
    "lanes": "Required[Sequence[int]]",
    "pass": "Required[int]",
    "wave": "Required[int]",
}, total=False)


class Activity(TypedDict, total=False):
    cycles: Required[int]
    loop: str
    waves: Required[Sequence[ActivityWavesItem]]


class ActivityWavesItem(TypedDict, total=False):
    spans: Required[Sequence[ActivityWavesItemSpansItem]]
    wave: Required[int]
    workgroup: Required[int]


class ActivityWavesItemSpansItem(TypedDict, total=False):
    cause: Literal["command_queue", "data_queue", "wait_lds", "wait_vmem", "wait_smem", "matrix", "nop", "barrier", "valu", "memory_queue", "issue"]
    cycles: Required[int]
    line: Required[int]
    start_cycle: Required[int]
    unit: Literal["matrix", "valu", "lds", "memory", "scalar"]


class AnalyzeReply(TypedDict, total=False):
    arch: Required[str]
    model: Required[Literal["rocroller", "hardware"]]
    operations: Sequence[AnalyzeReplyOperationsItem]
    results: Required[Sequence[AccessResult | AnalyzeReplyResultsItem2]]
    total_cycles: Required[int]


class AnalyzeReplyOperationsItem(TypedDict, total=False):
    conflict_cycles: int
    cycles: int
    data_cycles: int
    error: Fault
    lds: Required[int]
    operation: Required[int]


class AnalyzeReplyResultsItem2(TypedDict, total=False):
    error: Required[Fault]


class AnalyzeRequest(TypedDict, total=False):
    accesses: Required[Sequence[AnalyzeRequestAccessesItem]]
    arch: Required[str]
    detail: bool
    model: Literal["rocroller", "hardware"]
    on_error: Literal["request", "item"]
    wave_size: Literal[32, 64]
    workgroup_size: int


class AnalyzeRequestAccessesItem(TypedDict, total=False):
    address: str
    addresses: Sequence[int | None] | Sequence[Sequence[int | None]]
    lds: int
    offset0: int
    offset1: int
    opcode: Required[str]
    operation: int


class AssemblyReply(TypedDict, total=False):
    arch: Required[str]
    calibration: Calibration
    kernels: Required[Sequence[Kernel]]
    model: Required[Literal["rocroller", "hardware"]]
    uncalled_functions: Sequence[str]
    warnings: Sequence[LineWarningsItem]


class AssemblyRequest(TypedDict, total=False):
    activity: bool
    arch: str
    assembly: str
    binary: bytes
    detail: bool
    dynamic_lds_bytes: int
    grid: int
    kernargs: Mapping[str, int]
    kernargs_by_name: Mapping[str, int]
    kernel: str
    layouts: bool
    memory_bytes_per_cycle: float
    memory_latency_cycles: int
    trips: Mapping[str, int]
    wave_size: Literal[32, 64]
    workgroup: Sequence[int]
    workgroups_per_cu: int


class Assumptions(TypedDict, total=False):
    default_trips: int
    memory_bytes_per_cycle: float
    memory_latency_cycles: Required[int]
    notes: Required[Sequence[str]]
    streaming_bytes_per_cycle: float
    waves: Required[int]


class Bounds(TypedDict, total=False):
    issue: Required[int]
    lds: Required[int]
    matrix: Required[int]
    memory: Required[int]
    valu: Required[int]


class Buffer(TypedDict, total=False):
    bank_count: int
    banks: Sequence[Sequence[int]]
    bytes: Required[int]
    cols: Required[int]
    conflict_cycles: Required[int]
    cycles: Required[int]
    element_bytes: Required[int]
    layouts: Required[Sequence[BufferLayout]]
    lines: Required[Sequence[int]]
    narrower: BufferNarrower
    pitch_bytes: Required[int]
    reason: str
    rows: Required[int]
    stages: Required[int]
    start: Required[int]
    triton: str
    warnings: Sequence[WarningsItem]
    workgroups_per_cu: Required[int]


class BufferLayout(TypedDict, total=False):
    accesses: Required[Sequence[AccessResult]]
    address: Required[str]
    address_python: Required[str]
    conflict_cycles: Required[int]
    cycles: Required[int]
    extra_bytes: Required[int]
    inverse: Required[Inverse]
    inverse_python: Required[Inverse]
    kind: Required[Literal["row_major", "padding", "swizzle", "rotation", "combined", "column_major"]]
    loops: Sequence[BufferLayoutLoopsItem]
    merged_conflict_cycles: Required[int]
    remap: Required[str]
    remap_python: Required[str]
    saving_cycles: int
    triton: str
    vector_bytes: Required[int]
    warnings: Sequence[WarningsItem]
    workgroups_per_cu: Required[int]


class BufferLayoutLoopsItem(TypedDict, total=False):
    first_line: Required[int]
    label: Required[str]
    saved_conflict_cycles: Required[int]
    saving_cycles: Required[int]


class BufferNarrower(TypedDict, total=False):
    bytes: Required[int]
    layout: Required[BufferLayout]
    lines: Required[Sequence[int]]
    message: Required[str]


class Calibration(TypedDict, total=False):
    memory_bytes_per_cycle: Required[float]
    memory_latency_cycles: Required[int]


class CompareRequest(TypedDict, total=False):
    variants: Required[Sequence[CompareRequestVariantsItem]]


class CompareRequestVariantsItem(TypedDict, total=False):
    audit: Required[AssemblyRequest]
    name: str
    options: Mapping[str, str]


class Comparison(TypedDict, total=False):
    variants: Required[Sequence[ComparisonVariantsItem]]
    work: Required[Literal["matrix_flops", "flops", "memory_bytes", "work_items"]]


class ComparisonVariantsItem(TypedDict, total=False):
    arch: Required[str]
    bottleneck: Required[Literal["matrix", "valu", "lds", "memory", "issue", "latency"]]
    cycles: Required[int]
    errors: Required[int]
    kernel: Required[str]
    loop: str
    matrix_utilization: Required[float]
    name: Required[str]
    rank: Required[int]
    relative_time: Required[float]
    too_close_to_call: Sequence[str]
    work_per_cu_cycle: Required[float]
    workgroups_per_cu: Required[int]


class DeduplicateReply(TypedDict, total=False):
    graph: Required[KernelGraph]
    removed_coordinates: Required[Sequence[int]]
    removed_operations: Required[Sequence[DeduplicateReplyRemovedOperationsItem]]
    warnings: Sequence[WarningsItem]


DeduplicateReplyRemovedOperationsItem = TypedDict("DeduplicateReplyRemovedOperationsItem", {
    "duplicate_of": "Required[int]",
    "pass": "Required[Literal[\"workgroup\", \"wave\"]]",
    "tag": "Required[int]",
}, total=False)


class Entry2(TypedDict, total=False):
    address: str
    addresses: Sequence[int | None]
    lds: int | Sequence[int]
    lock: Literal["branch", "m0", "vcc", "scc"]
    sync: str
    text: str
    unlock: Literal["branch", "m0", "vcc", "scc"] | bool
    wait: str | Wait2


class Fault(TypedDict, total=False):
    code: Required[str]
    detail: Required[str]
    line: int
    pointer: Required[str]


class Finding(TypedDict, total=False):
    address: int
    cleared_by: Sequence[FindingClearedByItem]
    code: str
    code_address: str
    cost_cycles: int
    edits: Sequence[FindingEditsItem]
    fingerprint: Required[str]
    hazard: str
    lds_bytes: int
    line: int
    message: Required[str]
    related: Sequence[FindingRelatedItem]
    rule: Required[Literal["missing_wait", "hazard", "race", "out_of_bounds", "bank_conflict", "stall", "too_strict_wait", "redundant_wait", "spill", "incomplete"]]
    saving_cycles: int
    severity: Required[Literal["error", "warning", "note"]]
    source: Source
    waves: Sequence[int]


class FindingClearedByItem(TypedDict, total=False):
    buffer: Required[int]
    layout: Required[int]


class FindingEditsItem(TypedDict, total=False):
    action: Required[Literal["insert_before", "replace", "delete"]]
    line: Required[int]
    text: str


class FindingRelatedItem(TypedDict, total=False):
    code_address: str
    line: Required[int]
    message: Required[str]
    source: Source


class FixReply(TypedDict, total=False):
    assembly: Required[str]
    diff: Required[str]
    kernels: Required[Sequence[FixReplyKernelsItem]]
    warnings: Sequence[LineWarningsItem]


class FixReplyKernelsItem(TypedDict, total=False):
    after: Required[KernelFigures]
    applied: Required[Sequence[Literal["safety", "waits", "schedule"]]]
    arch: Required[str]
    before: Required[KernelFigures]
    declined: Sequence[FixReplyKernelsItemDeclinedItem]
    demangled_name: str
    name: Required[str]
    warnings: Sequence[LineWarningsItem]


class FixReplyKernelsItemDeclinedItem(TypedDict, total=False):
    fix: Required[Literal["safety", "waits", "schedule"]]
    line: int
    reason: Required[str]
    rule: str


class FixRequest(TypedDict, total=False):
    activity: bool
    arch: str
    assembly: Required[str]
    detail: bool
    dynamic_lds_bytes: int
    effort: int
    fixes: Sequence[Literal["safety", "waits", "schedule"]]
    grid: int
    kernargs: Mapping[str, int]
    kernargs_by_name: Mapping[str, int]
    kernel: str
    layouts: bool
    memory_bytes_per_cycle: float
    memory_latency_cycles: int
    rename: bool
    trips: Mapping[str, int]
    wave_size: Literal[32, 64]
    workgroup: Sequence[int]
    workgroups_per_cu: int


class Hypergraph(TypedDict, total=False):
    elements: Required[Sequence[HypergraphElementsItem]]
    incidence: Required[Sequence[HypergraphIncidence1Item] | HypergraphIncidence2]
    nextIndex: int


class HypergraphElementsItem(TypedDict, total=False):
    id: Required[int]
    type: Required[str]


class HypergraphIncidence1Item(TypedDict, total=False):
    dst: Required[int]
    edgeOrder: Required[int]
    src: Required[int]


class HypergraphIncidence2(TypedDict, total=False):
    incidenceByDst: Required[Mapping[str, Sequence[int]]]
    incidenceBySrc: Required[Mapping[str, Sequence[int]]]


class Inverse(TypedDict, total=False):
    col: Required[str]
    row: Required[str]


class Kernel(TypedDict, total=False):
    activity: Activity
    arch: Required[str]
    assumptions: Required[Assumptions]
    buffers: Sequence[Buffer]
    calibration: Calibration
    demangled_name: str
    findings: Required[Sequence[Finding]]
    function: bool
    hazards: Required[Sequence[KernelHazardsItem]]
    lds: Required[Sequence[LDSInstruction]]
    loops: Required[Sequence[LoopsItem]]
    name: Required[str]
    prediction: Prediction
    resources: Resources
    rows: Required[Sequence[KernelRowsItem]]
    summary: Required[Summary]
    target_id: str
    total_cycles: Required[int]
    waits: Required[Sequence[KernelWaitsItem]]
    warnings: Sequence[LineWarningsItem]
    wave_size: Required[Literal[32, 64]]
    workgroup: Required[Sequence[int]]


class KernelFigures(TypedDict, total=False):
    loops: Required[Sequence[LoopsItem]]
    prediction: Required[Prediction]
    resources: Required[Resources]
    summary: Required[Summary]


class KernelGraph(TypedDict, total=False):
    control: Required[Hypergraph]
    coordinates: Required[Hypergraph]
    mapper: Required[KernelGraphMapper]


class KernelGraphMapper(TypedDict, total=False):
    connections: Required[Sequence[KernelGraphMapperConnectionsItem]]


class KernelGraphMapperConnectionsItem(TypedDict, total=False):
    connection: Required[KernelGraphMapperConnectionsItemConnection]
    control: Required[int]
    coordinate: Required[int]


class KernelGraphMapperConnectionsItemConnection(TypedDict, total=False):
    type: Required[str]


class KernelHazardsItem(TypedDict, total=False):
    code_address: str
    fix: Required[str]
    fix_after: str
    hazard: Required[str]
    line: Required[int]
    message: Required[str]
    nops: Required[int]
    producer_line: Required[int]
    severity: Required[Literal["error", "warning"]]
    source: Source


class KernelRowsItem(TypedDict, total=False):
    cause: Literal["command_queue", "data_queue", "wait_lds", "wait_vmem", "wait_smem", "matrix", "nop", "barrier", "valu", "memory_queue", "issue"]
    code_address: str
    line: Required[int]
    measured_cycles: float
    predicted_cycles: float
    source: Source
    stall_cycles: Required[int]
    start_cycle: Required[int]
    text: Required[str]
    waits_for_line: int


class KernelWaitsItem(TypedDict, total=False):
    code_address: str
    fix: Required[str]
    kind: Required[Literal["missing", "too_strict", "redundant", "suspect"]]
    line: Required[int]
    message: Required[str]
    source: Source


class LDSInstruction(TypedDict, total=False):
    addresses: Sequence[Sequence[int | None]]
    code_address: str
    conflict_cycles: int
    cycles: int
    executions: Required[int]
    line: Required[int]
    opcode: str
    reason: str
    source: Source
    status: Required[Literal["known", "assumed", "unknown", "no_address", "unreached"]]
    text: Required[str]
    total_conflict_cycles: Required[int]
    warnings: Sequence[WarningsItem]
    ways: int
    worst: LDSInstructionWorst


class LDSInstructionWorst(TypedDict, total=False):
    addresses: Sequence[Sequence[int | None]]
    conflict_cycles: Required[int]
    ways: Required[int]


class Layout(TypedDict, total=False):
    accesses: Required[Sequence[AccessResult]]
    address: Required[str]
    address_python: Required[str]
    banks: Sequence[Sequence[int]]
    conflict_cycles: Required[int]
    cycles: Required[int]
    extra_bytes: Required[int]
    inverse: Required[Inverse]
    inverse_python: Required[Inverse]
    kind: Required[Literal["row_major", "padding", "swizzle", "rotation", "combined", "column_major"]]
    merged_conflict_cycles: int
    opcodes: Mapping[str, int]
    triton: str
    warnings: Sequence[WarningsItem]


class LineWarningsItem(TypedDict, total=False):
    code: Required[str]
    line: int
    message: Required[str]


class LoopsItem(TypedDict, total=False):
    bottleneck: Literal["matrix", "valu", "lds", "memory", "issue", "latency"]
    bounds: Bounds
    cycles_per_iteration: Required[int]
    executions: int
    first_line: Required[int]
    label: Required[str]
    last_line: Required[int]
    matrix_flops: int
    matrix_utilization: float
    measured_cycles: float
    memory_bytes: int
    stall_cycles_by_cause: Required[Mapping[str, int]]
    trips: int
    trips_assumed: bool
    vector_flops: int


class OptimizeReply(TypedDict, total=False):
    arch: Required[str]
    bank_count: Required[int]
    baseline: Required[Layout]
    best_index: int
    candidates: Sequence[OptimizeReplyCandidatesItem]
    layouts: Sequence[Layout]
    model: Required[Literal["rocroller", "hardware"]]
    narrower: OptimizeReplyNarrower
    warnings: Sequence[WarningsItem]


class OptimizeReplyCandidatesItem(TypedDict, total=False):
    conflict_cycles: int
    cycles: int
    extra_bytes: int
    id: str | float
    opcodes: Mapping[str, int]
    reason: str
    valid: Required[bool]
    warnings: Sequence[WarningsItem]


class OptimizeReplyNarrower(TypedDict, total=False):
    accesses: Required[Sequence[int]]
    bytes: Required[int]
    layout: Required[Layout]
    message: Required[str]


class OptimizeRequest(TypedDict, total=False):
    accesses: Required[Sequence[OptimizeRequestAccessesItem]]
    arch: Required[str]
    candidates: Sequence[OptimizeRequestCandidatesItem]
    cols: Required[int]
    definitions: str | Sequence[str]
    detail: bool
    direct_load_bytes: Literal[4, 16]
    element_bytes: Required[Literal[1, 2, 4, 8, 16]]
    kinds: Sequence[Literal["padding", "swizzle"]]
    max_extra_bytes: int
    rows: Required[int]
    top: int
    wave_size: Literal[32, 64]
    workgroup_size: int


class OptimizeRequestAccessesItem(TypedDict, total=False):
    col: str | Sequence[int | None]
    load: str
    offset0: int
    offset1: int
    opcode: str
    row: str | Sequence[int | None]
    store: str
    weight: int


class OptimizeRequestCandidatesItem(TypedDict, total=False):
    address: str
    id: str | float
    layout: str


class Prediction(TypedDict, total=False):
    bottleneck: Required[Literal["matrix", "valu", "lds", "memory", "issue", "latency"]]
    bounds: Required[Bounds]
    cycles: Required[int]
    flops_per_cu_cycle: Required[float]
    matrix_flops: Required[int]
    matrix_utilization: Required[float]
    memory_bytes: Required[int]
    seconds: float
    stall_cycles_by_cause: Required[Mapping[str, int]]
    trips_assumed: bool
    vector_flops: int
    workgroups_per_cu: Required[int]


class Problem(TypedDict, total=False):
    detail: Required[str]
    errors: Required[Sequence[Fault]]
    status: Required[int]
    title: Required[str]
    type: Required[str]


class Resources(TypedDict, total=False):
    agprs: int
    give_up: ResourcesGiveUp
    lds_bytes: int
    limited_by: Literal["vgprs", "sgprs", "lds", "waves", "workgroups"]
    scratch_bytes: int
    sgprs: int
    spilled_registers: int
    vgprs: int
    waves_per_simd: int
    workgroups_per_cu: int


class ResourcesGiveUp(TypedDict, total=False):
    lds_bytes: int
    sgprs: int
    vgprs: int


class ScheduleReply(TypedDict, total=False):
    arch: Required[str]
    assembly: Required[str]
    assumptions: Required[Assumptions]
    end: Required[ScheduleReplyEnd]
    loops: Required[Sequence[LoopsItem]]
    model: Required[Literal["rocroller", "hardware"]]
    procedure: Required[Literal["sequential", "round_robin", "random", "cooperative", "priority", "search"]]
    rows: Required[Sequence[ScheduleReplyRowsItem]]
    total_cycles: Required[int]


class ScheduleReplyEnd(TypedDict, total=False):
    fix: Required[str]
    hazards: Required[Sequence[ScheduleReplyEndHazardsItem]]
    pending: Required[Sequence[ScheduleReplyEndPendingItem]]
    vgpr_msb: int
    wait: Required[Mapping[str, int]]


class ScheduleReplyEndHazardsItem(TypedDict, total=False):
    fix: Required[str]
    hazard: Required[str]
    index: Required[int]
    stream: Required[int]
    text: Required[str]


class ScheduleReplyEndPendingItem(TypedDict, total=False):
    index: Required[int]
    reads: Sequence[str]
    stream: Required[int]
    text: Required[str]
    wait: Required[Mapping[str, int]]
    writes: Sequence[str]


class ScheduleReplyRowsItem(TypedDict, total=False):
    cause: Literal["command_queue", "data_queue", "wait_lds", "wait_vmem", "wait_smem", "matrix", "nop", "barrier", "valu", "memory_queue", "issue"]
    hazard_fix: Sequence[str]
    hazard_fix_after: Sequence[str]
    index: Required[int]
    nops: Required[int]
    stall_cycles: Required[int]
    stall_slots: Required[int]
    start_cycle: Required[int]
    stream: Required[int]
    text: Required[str]
    wait: Required[Mapping[str, int]]
    warnings: Sequence[WarningsItem]


class ScheduleRequest(TypedDict, total=False):
    allow_shared_registers: bool
    annotate: bool
    arch: Required[str]
    cost: Literal["linear_weighted", "uniform", "min_nops", "waitcnt_nop", "none"]
    ds_observer: Literal["queue", "lds_model"]
    effort: int
    explicit_waits: Literal["keep", "recompute"]
    memory_latency_cycles: int
    model: Literal["rocroller", "hardware"]
    procedure: Literal["sequential", "round_robin", "random", "cooperative", "priority", "search"]
    seed: int
    streams: Required[Sequence[ScheduleRequestStreamsItem]]
    strict_locks: bool
    wave_size: Literal[32, 64]
    workgroup_size: int


class ScheduleRequestStreamsItem(TypedDict, total=False):
    assembly: str
    instructions: Sequence[str | Entry2]


class SimulateReply(TypedDict, total=False):
    arch: Required[str]
    model: Required[Literal["rocroller", "hardware"]]
    rows: Required[Sequence[SimulateReplyRowsItem]]
    stall_cycles: Required[int]
    total_cycles: Required[int]


class SimulateReplyRowsItem(TypedDict, total=False):
    cause: Literal["command_queue", "data_queue", "wait_lds", "wait_vmem", "wait_smem", "matrix", "nop", "barrier", "valu", "memory_queue", "issue"]
    end_cycle: Required[int]
    stall_cycles: Required[int]
    warnings: Sequence[WarningsItem]


class SimulateRequest(TypedDict, total=False):
    arch: Required[str]
    model: Literal["rocroller", "hardware"]
    steps: Required[Sequence[SimulateRequestStepsItem]]
    wave_size: Literal[32, 64]
    workgroup_size: int


class SimulateRequestStepsItem(TypedDict, total=False):
    address: str
    addresses: Sequence[int | None]
    idle: int
    offset0: int
    offset1: int
    opcode: str
    wait: int


class Source(TypedDict, total=False):
    file: Required[str]
    inlined_at: Sequence[SourceInlinedAtItem]
    line: Required[int]


class SourceInlinedAtItem(TypedDict, total=False):
    file: Required[str]
    line: Required[int]


class Summary(TypedDict, total=False):
    complete: Required[bool]
    conflict_cycles: Required[int]
    errors: Required[int]
    hazards: Required[int]
    missing_waits: Required[int]
    out_of_bounds: Required[int]
    races: Required[int]
    total_conflict_cycles: Required[int]
    unknown_instructions: Required[int]
    unknown_lds: Required[int]


class Targets(TypedDict, total=False):
    limits: Required[Mapping[str, float]]
    targets: Required[Sequence[TargetsTargetsItem]]


class TargetsTargetsItem(TypedDict, total=False):
    arch: Required[str]
    lds_bytes: Required[int]
    models: Required[Sequence[Literal["rocroller", "hardware"]]]
    opcodes: Required[Mapping[str, Sequence[str]]]
    products: Required[Sequence[str]]
    routes: Required[Mapping[str, Sequence[Literal["rocroller", "hardware"]]]]
    wave_sizes: Required[Sequence[int]]


class Wait2(TypedDict, total=False):
    comment: str
    drain: Sequence[Literal["load", "store", "vs", "ds", "km", "exp", "tensor"]]
    ds: int
    exp: int
    km: int
    load: int
    store: int
    tensor: int
    vs: int


class WaitcountReply(TypedDict, total=False):
    arch: Required[str]
    assembly: Required[str]
    counts: Required[Mapping[str, int]]
    model: Required[Literal["rocroller", "hardware"]]


class WaitcountRequest(TypedDict, total=False):
    arch: Required[str]
    model: Literal["rocroller", "hardware"]
    waits: Required[Sequence[str | Wait2]]
    wave_size: Literal[32, 64]


class WarningsItem(TypedDict, total=False):
    code: Required[str]
    message: Required[str]
