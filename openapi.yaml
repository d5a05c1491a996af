openapi: 3.0.3
info:
  title: ldsperf
  version: 0.2.0
  license: {name: MIT}
  description: |
    What the LDS accesses of an AMD GPU kernel will cost, with no GPU.

    - Fields named `*_cycles` are hardware cycles, `*_slots` are rocRoller's issue slots of 4 cycles, and addresses are bytes.
    - Enumerated names and opcodes ignore case, `_` and `-`. `ds_load_*` and `ds_store_*` are spellings of `ds_read_*` and `ds_write_*`.
    - A whole number may be written with a fraction or an exponent, as `64.0` or `1e2`.
    - A body is read whatever its `Content-Type`, with or without a byte-order mark, and may have `Content-Encoding: gzip`.
    - `Accept: text/plain` gives a report for people.
    - Every reply has the headers `Ldsperf-Version` and `X-Request-Id`. Within a version, the same request gives the same bytes.
    - `GET /targets` lists the limits.
    - With `Ldsperf-Wording: page`, messages name the fields of the page's forms, and not those of the request.
servers: [{url: /}]
tags: [{name: LDS}, {name: Code}, {name: Graphs}, {name: Service}]

paths:
  /lds/analyze:
    post:
      tags: [LDS]
      operationId: analyzeAccesses
      summary: Cycles and bank conflicts of LDS accesses
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/AnalyzeRequest"}
            example:
              arch: gfx950
              accesses: [{opcode: ds_read_b128, address: "64*(lane%16) + 16*(lane/16)"}]
      responses:
        "200":
          description: One result for each access, in order. As text, rocRoller's reports of operations and banks.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/AnalyzeReply"}
            text/plain:
              schema: {type: string}
        4XX: {$ref: "#/components/responses/Refused"}
        "503": {$ref: "#/components/responses/OutOfTime"}

  /lds/optimize:
    post:
      tags: [LDS]
      operationId: optimizeLayout
      summary: Padded and swizzled layouts for a tile, best first
      description: Always uses the `hardware` model. With `candidates`, scores the caller's own layouts instead of searching.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/OptimizeRequest"}
            example:
              arch: gfx942
              rows: 64
              cols: 64
              element_bytes: 2
              accesses:
                - {opcode: ds_write_b128, row: lane/8, col: lane%8*8}
                - {opcode: ds_read_b128, row: lane%16, col: lane/16*8, weight: 4}
      responses:
        "200":
          description: The row-major layout, and either `layouts` or `candidates`.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/OptimizeReply"}
            text/plain:
              schema: {type: string}
        4XX: {$ref: "#/components/responses/Refused"}
        "503": {$ref: "#/components/responses/OutOfTime"}

  /lds/simulate:
    post:
      tags: [LDS]
      operationId: simulateSteps
      summary: Stalls of a sequence of LDS accesses and waits
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/SimulateRequest"}
            example:
              arch: gfx950
              steps:
                - {opcode: ds_read_b128, address: 64*lane}
                - {opcode: ds_read_b128, address: 64*lane + 16}
                - {wait: 0}
      responses:
        "200":
          description: One row for each step.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/SimulateReply"}
            text/plain:
              schema: {type: string}
        4XX: {$ref: "#/components/responses/Refused"}
        "503": {$ref: "#/components/responses/OutOfTime"}

  /waitcount:
    post:
      tags: [Code]
      operationId: combineWaits
      summary: Several waits as one, spelled for the GPU
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/WaitcountRequest"}
            example:
              arch: gfx942
              waits: [{ds: 2, comment: fragments of A}, "s_waitcnt vmcnt(1) lgkmcnt(4)"]
      responses:
        "200":
          description: The wait that does the work of them all. As text, the assembly.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/WaitcountReply"}
            text/plain:
              schema: {type: string}
        4XX: {$ref: "#/components/responses/Refused"}
        "503": {$ref: "#/components/responses/OutOfTime"}

  /schedule:
    post:
      tags: [Code]
      operationId: scheduleStreams
      summary: Instruction streams interleaved, with their waits and nops
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/ScheduleRequest"}
            example:
              arch: gfx950
              streams:
                - instructions: ["v_mfma_f32_32x32x2f32 a[0:15], v0, v4, a[0:15]"]
                - instructions: [{text: "ds_read_b128 v[8:11], v5", address: 16*lane}, {wait: zero}]
      responses:
        "200":
          description: The code and its stall table. As text, the assembly.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/ScheduleReply"}
            text/plain:
              schema: {type: string}
        4XX: {$ref: "#/components/responses/Refused"}
        "503": {$ref: "#/components/responses/OutOfTime"}

  /assembly/analyze:
    post:
      tags: [Code]
      operationId: analyzeAssembly
      summary: A compiled kernel's bank conflicts, faulty waits, hazards and stalls, by line
      description: >
        The body is the file itself, a form, or JSON if it starts with `{`. The file is assembly, disassembly, a code
        object, an offload bundle, or a host's object, library or executable. All its targets are audited unless `arch`
        picks one. What the file states needs no option.
        A field of the JSON takes the place of the query's option of the same name. The model is always `hardware`.
      parameters:
        - {name: arch, in: query, schema: {$ref: "#/components/schemas/Arch"}}
        - {name: wave_size, in: query, schema: {$ref: "#/components/schemas/WaveSize"}}
        - {name: workgroup, in: query, schema: {type: string}, description: "One to three sizes, as in `128x2`."}
        - {name: kernel, in: query, schema: {type: string}, description: "The kernels or functions to report on: a name, mangled or not, or a pattern such as `gemm*`."}
        - {name: kernargs, in: query, schema: {type: string}, description: "Values by offset, as in `16:32,20:4`."}
        - {name: kernargs_by_name, in: query, schema: {type: string}, description: "Values by name, as in `n:32,stride:4`."}
        - {name: dynamic_lds_bytes, in: query, schema: {type: integer}, description: The LDS that the launch adds.}
        - {name: trips, in: query, schema: {type: string}, description: "Trips by a loop's label, as in `.LBB0_2:64,.LBB0_5:8`."}
        - {name: memory_latency_cycles, in: query, schema: {$ref: "#/components/schemas/MemoryLatency"}}
        - {name: memory_bytes_per_cycle, in: query, schema: {$ref: "#/components/schemas/MemoryBandwidth"}}
        - {name: workgroups_per_cu, in: query, schema: {$ref: "#/components/schemas/WorkgroupsPerCU"}}
        - {name: grid, in: query, schema: {$ref: "#/components/schemas/Grid"}}
        - {name: detail, in: query, schema: {type: boolean}}
        - {name: layouts, in: query, schema: {type: boolean}, description: Adds `buffers` to each kernel.}
        - {name: activity, in: query, schema: {type: boolean}, description: Adds `activity` to each kernel.}
      requestBody:
        required: true
        content:
          text/plain:
            schema: {type: string}
            example: |
              .amdgcn_target "amdgcn-amd-amdhsa--gfx942"
              v_lshlrev_b32 v1, 7, v0
              ds_read_b32 v2, v1
              v_mov_b32 v3, v2
          application/octet-stream:
            schema: {type: string, format: binary}
          multipart/form-data:
            schema:
              type: object
              description: One file, under any name. The other fields are options, written as in the query.
              properties:
                file: {type: string, format: binary}
              additionalProperties: {type: string}
          application/json:
            schema: {$ref: "#/components/schemas/AssemblyRequest"}
            example:
              arch: gfx942
              workgroup: [128, 1, 1]
              kernargs: {"16": 132}
              assembly: |
                s_load_dword s2, s[0:1], 16
                s_waitcnt lgkmcnt(0)
                v_mul_lo_u32 v1, s2, v0
                ds_read_b32 v2, v1
      responses:
        "200":
          description: The findings. As text, the worst lines and then the listing.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/AssemblyReply"}
            text/plain:
              schema: {type: string}
        4XX: {$ref: "#/components/responses/Refused"}
        "503": {$ref: "#/components/responses/OutOfTime"}

  /assembly/fix:
    post:
      tags: [Code]
      operationId: fixAssembly
      summary: An assembly file with its missing waits and nops added, its waits loosened or its loops reordered
      description: >
        It takes what `/assembly/analyze` takes, but only as assembly. Each change is audited again and proved, and a
        kernel whose change fails keeps the code that it had, with a warning. The gains of `schedule` are predicted, not measured.
      parameters:
        - {name: arch, in: query, schema: {$ref: "#/components/schemas/Arch"}}
        - {name: wave_size, in: query, schema: {$ref: "#/components/schemas/WaveSize"}}
        - {name: workgroup, in: query, schema: {type: string}, description: "One to three sizes, as in `128x2`."}
        - {name: kernel, in: query, schema: {type: string}, description: "The kernels or functions to report on: a name, mangled or not, or a pattern such as `gemm*`."}
        - {name: kernargs, in: query, schema: {type: string}, description: "Values by offset, as in `16:32,20:4`."}
        - {name: kernargs_by_name, in: query, schema: {type: string}, description: "Values by name, as in `n:32,stride:4`."}
        - {name: dynamic_lds_bytes, in: query, schema: {type: integer}, description: The LDS that the launch adds.}
        - {name: trips, in: query, schema: {type: string}, description: "Trips by a loop's label, as in `.LBB0_2:64,.LBB0_5:8`."}
        - {name: memory_latency_cycles, in: query, schema: {$ref: "#/components/schemas/MemoryLatency"}}
        - {name: memory_bytes_per_cycle, in: query, schema: {$ref: "#/components/schemas/MemoryBandwidth"}}
        - {name: workgroups_per_cu, in: query, schema: {$ref: "#/components/schemas/WorkgroupsPerCU"}}
        - {name: grid, in: query, schema: {$ref: "#/components/schemas/Grid"}}
        - {name: detail, in: query, schema: {type: boolean}}
        - {name: layouts, in: query, schema: {type: boolean}}
        - {name: activity, in: query, schema: {type: boolean}}
        - {name: fixes, in: query, schema: {type: string}, description: "Kinds of fix, as in `safety,waits,schedule`."}
        - {name: rename, in: query, schema: {type: boolean}}
        - {name: effort, in: query, schema: {type: integer, minimum: 1, maximum: 10}}
      requestBody:
        required: true
        content:
          text/plain:
            schema: {type: string}
            example: |
              .amdgcn_target "amdgcn-amd-amdhsa--gfx942"
              ds_read_b32 v2, v1
              v_mov_b32 v3, v2
          multipart/form-data:
            schema:
              type: object
              description: One file, under any name. The other fields are options, written as in the query.
              properties:
                file: {type: string, format: binary}
              additionalProperties: {type: string}
          application/json:
            schema: {$ref: "#/components/schemas/FixRequest"}
            example:
              arch: gfx942
              fixes: [safety, waits]
              assembly: |
                s_waitcnt vmcnt(0)
                ds_read_b32 v2, v1
                v_mov_b32 v3, v2
      responses:
        "200":
          description: The new file, and each kernel before and after. As text, the file alone.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/FixReply"}
            text/plain:
              schema: {type: string}
        4XX: {$ref: "#/components/responses/Refused"}
        "503": {$ref: "#/components/responses/OutOfTime"}

  /assembly/compare:
    post:
      tags: [Code]
      operationId: compareVariants
      summary: Variants of a kernel, ranked by their predicted time for the same work
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/CompareRequest"}
            example:
              variants:
                - {name: rows, audit: {arch: gfx942, assembly: "v_lshlrev_b32 v1, 2, v0\nds_write_b32 v1, v0\ns_waitcnt lgkmcnt(0)"}}
                - {name: columns, audit: {arch: gfx942, assembly: "v_lshlrev_b32 v1, 7, v0\nds_write_b32 v1, v0\ns_waitcnt lgkmcnt(0)"}}
      responses:
        "200":
          description: The variants, best first.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Comparison"}
            text/plain:
              schema: {type: string}
        4XX: {$ref: "#/components/responses/Refused"}
        "503": {$ref: "#/components/responses/OutOfTime"}

  /graph/deduplicate:
    post:
      tags: [Graphs]
      operationId: deduplicateGraph
      summary: A rocRoller kernel graph without its duplicate loads and stores
      requestBody:
        required: true
        description: YAML as rocRoller writes it, or the same structure in JSON. The body itself shows which.
        content:
          application/json:
            schema: {$ref: "#/components/schemas/KernelGraph"}
            example: &twoLoads
              control:
                elements:
                  - {id: 1, type: Node.Kernel}
                  - {id: 2, type: Node.ForLoopOp, loopName: KLoop}
                  - {id: 3, type: Node.LoadLDSTile}
                  - {id: 4, type: Node.LoadLDSTile}
                  - {id: 5, type: Edge.Body}
                  - {id: 6, type: Edge.Body}
                  - {id: 7, type: Edge.Sequence}
                incidence:
                  - {src: 1, dst: 5, edgeOrder: 0}
                  - {src: 2, dst: 6, edgeOrder: 0}
                  - {src: 3, dst: 7, edgeOrder: 0}
                  - {src: 5, dst: 2, edgeOrder: 0}
                  - {src: 6, dst: 3, edgeOrder: 0}
                  - {src: 7, dst: 4, edgeOrder: 0}
              coordinates:
                elements: [{id: 1, type: Node.LDS}]
                incidence: []
              mapper:
                connections:
                  - {control: 3, coordinate: 1, connection: {type: TypeAndSubDimension, id: LDS, subdimension: 0}}
                  - {control: 4, coordinate: 1, connection: {type: TypeAndSubDimension, id: LDS, subdimension: 0}}
          application/yaml:
            schema: {$ref: "#/components/schemas/KernelGraph"}
            example: *twoLoads
      responses:
        "200":
          description: The graph and what went. As YAML, the graph alone. For Graphviz, the control graph as sent, with its duplicates marked.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/DeduplicateReply"}
            application/yaml:
              schema: {type: object, description: A KernelGraph in rocRoller's layout.}
            text/vnd.graphviz:
              schema: {type: string}
        4XX: {$ref: "#/components/responses/Refused"}
        "503": {$ref: "#/components/responses/OutOfTime"}

  /targets:
    get:
      tags: [Service]
      operationId: listTargets
      summary: The GPUs, their routes, models and opcodes, and the limits
      responses:
        "200":
          description: What this release supports.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Targets"}

  /healthz:
    get:
      tags: [Service]
      operationId: health
      summary: Whether the process is alive
      responses:
        "200": {$ref: "#/components/responses/OK"}

  /readyz:
    get:
      tags: [Service]
      operationId: readiness
      summary: Whether to send this instance requests
      responses:
        "200": {$ref: "#/components/responses/OK"}
        "503":
          description: The instance is draining.
          content:
            application/problem+json:
              schema: {$ref: "#/components/schemas/Problem"}

  /metrics:
    get:
      tags: [Service]
      operationId: metrics
      summary: Prometheus metrics
      responses:
        "200":
          description: The metrics, in Prometheus's text format.
          content:
            text/plain:
              schema: {type: string}

  /openapi.yaml:
    get:
      tags: [Service]
      operationId: description
      summary: This description
      responses:
        "200":
          description: An OpenAPI document.
          content:
            application/yaml:
              schema: {type: object}

  /docs:
    get:
      tags: [Service]
      operationId: reference
      summary: This description as a page
      responses:
        "200": {$ref: "#/components/responses/Page"}

  /:
    get:
      tags: [Service]
      operationId: page
      summary: Bank maps, layouts, kernel listings and timelines in a browser
      responses:
        "200": {$ref: "#/components/responses/Page"}

components:
  responses:
    OK:
      description: It is.
      content:
        text/plain:
          schema: {type: string, example: ok}
    Page:
      description: A page that works offline.
      content:
        text/html: {}
    Refused:
      description: >-
        400 malformed, 408 sent too slowly, 413 over a limit, 415 an encoding other than gzip,
        422 not valid (an unknown field included), 429 overloaded.
      headers:
        Retry-After:
          description: With 429, the seconds to wait.
          schema: {type: integer}
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
    OutOfTime:
      description: The request ran past its time limit.
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}

  schemas:
    # Shared by several routes

    Arch:
      type: string
      description: A gfx name in any case, a target id such as `gfx942:sramecc+:xnack-`, or a product such as `MI300X`. Replies have the gfx name.
      example: gfx950
    WaveSize:
      type: integer
      enum: [32, 64]
      description: Where the target has both. The default is the first that `/targets` lists.
    WorkgroupSize:
      type: integer
      minimum: 1
      maximum: 1024
      description: The work-items that formulas and lists describe. The default is one wave.
    Model:
      type: string
      enum: [rocroller, hardware]
      default: rocroller
      description: "`rocroller` gives rocRoller's figures and choices; `hardware` follows published measurements and the ISA."
    Formula:
      type: string
      maxLength: 1024
      description: >-
        Integers (decimal, `0x`, `0b`), `tid`, `lane`, `wave`, parentheses, and C's operators: unary `-`, `~` and `!`, `* / % + - << >> & ^ |`,
        comparisons, `&&`, `||` and `?:`. `//` divides too. Dividing a negative number, dividing by zero and overflow are errors,
        and so is a comparison beside another, or beside `&`, `^` or `|`, without parentheses.
      example: 16*lane
    LaneValues:
      type: array
      minItems: 1
      maxItems: 1024
      description: One entry for each work-item; `null` is an inactive lane.
      items: {type: integer, format: int64, minimum: 0, nullable: true}
    Opcode:
      type: string
      description: One that `/targets` lists for the GPU and model.
      example: ds_read_b128
    Offset:
      type: integer
      minimum: 0
      maximum: 255
      description: For two-address opcodes, in the ISA's units. `offset0` defaults to 0 and `offset1` to 1.
    Integers:
      type: array
      items: {type: integer}
    Cause:
      type: string
      enum: [command_queue, data_queue, wait_lds, wait_vmem, wait_smem, matrix, nop, barrier, valu, memory_queue, issue]
      description: Why a step stalled; absent where it did not. The last four occur only in `stall_cycles_by_cause` and `activity`.
    Warnings:
      type: array
      description: Absent when there are none.
      items:
        type: object
        required: [code, message]
        properties:
          code: {type: string}
          message: {type: string}
    MemoryLatency:
      type: integer
      minimum: 0
      maximum: 1000000
      default: 500
      description: The cycles that a vector memory access takes, once its bytes have had their share of bandwidth.
    MemoryBandwidth:
      type: number
      minimum: 0.01
      maximum: 1000000
      description: A compute unit's share of bandwidth, for all accesses. The default depends on the GPU, and is lower for non-temporal accesses.
    WorkgroupsPerCU:
      type: integer
      minimum: 1
      maximum: 80
      description: Overrides the occupancy. Code with no descriptor has 1. It is refused if the waves would not fit.
    Grid:
      type: integer
      format: int64
      minimum: 1
      maximum: 1000000000000
      description: The workgroups that are launched. With a product as `arch`, it gives `prediction.seconds`.
    Bounds:
      type: object
      description: The cycles that each part of the compute unit alone would need, for all the resident waves.
      required: [matrix, valu, lds, memory, issue]
      properties:
        matrix: {type: integer}
        valu: {type: integer}
        lds: {type: integer}
        memory: {type: integer}
        issue: {type: integer}
    Bottleneck:
      type: string
      enum: [matrix, valu, lds, memory, issue, latency]
      description: The part that sets the pace. It is `latency` if none is busy for three quarters of the time.
    Resources:
      type: object
      description: What the kernel takes of a compute unit, and how many workgroups fit. What the file does not say is left out.
      properties:
        vgprs: {type: integer, description: "With the AGPRs, where the two share a register file."}
        agprs: {type: integer}
        sgprs: {type: integer}
        lds_bytes: {type: integer, description: "Of a workgroup, with `dynamic_lds_bytes`."}
        scratch_bytes: {type: integer, description: Of a work-item.}
        spilled_registers: {type: integer, description: VGPRs and SGPRs.}
        waves_per_simd: {type: integer, description: "The compiler's `Occupancy`, with the LDS rounded up to its granule."}
        workgroups_per_cu: {type: integer, description: "0 if not even one fits. On RDNA it is for a workgroup processor, unless the kernel runs in CU mode."}
        limited_by: {type: string, enum: [vgprs, sgprs, lds, waves, workgroups], description: Absent if the request gave `workgroups_per_cu`.}
        give_up:
          type: object
          description: How much less of each the kernel must take for one more workgroup to fit. Absent if there is no slot for one.
          properties:
            vgprs: {type: integer}
            sgprs: {type: integer}
            lds_bytes: {type: integer}
    Calibration:
      type: object
      description: If the file is a trace, the two memory options that fit it best. Pass them when predicting its variants.
      required: [memory_latency_cycles, memory_bytes_per_cycle]
      properties:
        memory_latency_cycles: {type: integer}
        memory_bytes_per_cycle: {type: number}
    Prediction:
      type: object
      description: One workgroup with its trip counts, while the others on its compute unit run too.
      required: [cycles, flops_per_cu_cycle, workgroups_per_cu, stall_cycles_by_cause, matrix_flops, memory_bytes, bounds, bottleneck, matrix_utilization]
      properties:
        cycles: {type: integer}
        flops_per_cu_cycle: {type: number, description: "Of matrix instructions, by all the resident workgroups."}
        seconds: {type: number, description: "Of the whole grid, at the product's peak clock. It needs `grid`, and a product as `arch`."}
        workgroups_per_cu: {type: integer, description: That were resident.}
        trips_assumed: {type: boolean, description: Some loop's trip count is only the default.}
        stall_cycles_by_cause: {type: object, additionalProperties: {type: integer}, description: Of the mean wave.}
        matrix_flops: {type: integer, description: Of one workgroup.}
        vector_flops: {type: integer, description: "The adds, multiplies and dot products of one workgroup's other instructions."}
        memory_bytes: {type: integer, description: Of one workgroup.}
        bounds: {$ref: "#/components/schemas/Bounds"}
        bottleneck: {$ref: "#/components/schemas/Bottleneck"}
        matrix_utilization: {type: number, description: The share of the time in which the matrix unit is busy.}
    Assumptions:
      type: object
      description: The terms of the timeline's prediction.
      required: [memory_latency_cycles, waves, notes]
      properties:
        memory_latency_cycles: {type: integer}
        memory_bytes_per_cycle: {type: number}
        streaming_bytes_per_cycle: {type: number, description: For accesses that are marked non-temporal.}
        waves: {type: integer}
        notes: {type: array, items: {type: string}}
        default_trips: {type: integer, description: "In an audit: how often a loop is taken to run, if nothing says."}
    Loops:
      type: array
      description: Each backward branch that can repeat, in its steady state.
      items:
        type: object
        required: [label, first_line, last_line, cycles_per_iteration, stall_cycles_by_cause]
        properties:
          label: {type: string}
          first_line: {type: integer, description: Of the label.}
          last_line: {type: integer, description: Of the branch.}
          cycles_per_iteration: {type: integer, description: "The mean time between a wave's arrivals at the label, with inner loops run and the whole compute unit at work."}
          stall_cycles_by_cause: {type: object, additionalProperties: {type: integer}, description: Of the mean wave.}
          matrix_flops: {type: integer, description: "Of one workgroup, in one iteration."}
          vector_flops: {type: integer, description: "The same for the adds, multiplies and dot products of other instructions."}
          memory_bytes: {type: integer, description: "Of one workgroup, in one iteration."}
          bounds: {$ref: "#/components/schemas/Bounds"}
          bottleneck: {$ref: "#/components/schemas/Bottleneck"}
          matrix_utilization: {type: number, description: The share of the time in which the matrix unit is busy.}
          trips: {type: integer, description: Each time that the loop is entered. Only the audit has this and the rest.}
          trips_assumed: {type: boolean, description: "`trips` is only the default."}
          executions: {type: integer, description: "Iterations in the whole `prediction`; 0 if that takes another way through the code."}
          measured_cycles: {type: number, description: "Of one iteration, if the file is a trace."}
    Fault:
      type: object
      required: [code, pointer, detail]
      properties:
        code: {type: string}
        pointer: {type: string, description: A JSON pointer into the request; empty for the whole of it.}
        line: {type: integer, description: "Counted from 1, where the input is text."}
        detail: {type: string}
    Problem:
      type: object
      description: As in RFC 9457.
      required: [type, title, status, detail, errors]
      properties:
        type: {type: string}
        title: {type: string}
        status: {type: integer}
        detail: {type: string}
        errors:
          type: array
          minItems: 1
          maxItems: 20
          items: {$ref: "#/components/schemas/Fault"}

    # /lds/analyze

    AnalyzeRequest:
      type: object
      required: [arch, accesses]
      additionalProperties: false
      properties:
        arch: {$ref: "#/components/schemas/Arch"}
        wave_size: {$ref: "#/components/schemas/WaveSize"}
        workgroup_size: {$ref: "#/components/schemas/WorkgroupSize"}
        model: {$ref: "#/components/schemas/Model"}
        detail: {type: boolean, default: false, description: Adds `groups` and `banks` to each result.}
        on_error:
          type: string
          enum: [request, item]
          default: request
          description: With `item`, a bad access gives an `error` in its place, and in its operation's, and the rest are still answered.
        accesses:
          type: array
          maxItems: 100000
          description: At most 1,000 with `detail` or as text. Without `workgroup_size`, a list of addresses may have any length up to 1,024.
          items:
            type: object
            description: Has either `address` or `addresses`. With `rocroller`, addresses are multiples of 4 that fill whole lane groups.
            required: [opcode]
            additionalProperties: false
            properties:
              opcode: {$ref: "#/components/schemas/Opcode"}
              address: {$ref: "#/components/schemas/Formula"}
              addresses:
                description: One list. Or an audit's `addresses` as they are, with a list for each address that the opcode forms, offsets included.
                oneOf:
                  - $ref: "#/components/schemas/LaneValues"
                  - {type: array, minItems: 1, maxItems: 2, items: {$ref: "#/components/schemas/LaneValues"}}
              offset0: {$ref: "#/components/schemas/Offset"}
              offset1: {$ref: "#/components/schemas/Offset"}
              operation: {type: integer, description: A tag under which to add accesses up.}
              lds: {type: integer, description: The tag of the buffer.}
    AnalyzeReply:
      type: object
      required: [arch, model, total_cycles, results]
      properties:
        arch: {$ref: "#/components/schemas/Arch"}
        model: {$ref: "#/components/schemas/Model"}
        total_cycles: {type: integer, description: The sum of the results' `cycles`.}
        results:
          type: array
          items:
            oneOf:
              - $ref: "#/components/schemas/AccessResult"
              - type: object
                required: [error]
                properties:
                  error: {$ref: "#/components/schemas/Fault"}
        operations:
          type: array
          description: Totals for each pair of tags, in order of tags. A tag that was not given is -1.
          items:
            type: object
            required: [operation, lds]
            properties:
              operation: {type: integer}
              lds: {type: integer}
              cycles: {type: integer}
              data_cycles: {type: integer}
              conflict_cycles: {type: integer}
              error: {$ref: "#/components/schemas/Fault"}
    AccessResult:
      type: object
      description: The figures cover every address given. Warnings are `misaligned`, `beyond_lds`, `inactive_lanes` and `models_disagree`.
      required: [cycles, issue_cycles, data_cycles, conflict_cycles, ways]
      properties:
        cycles: {type: integer, description: The cost of each repeat of the access in a steady stream of them. Rank by this.}
        issue_cycles: {type: integer, description: For one wave to hand the instruction over.}
        data_cycles: {type: integer, description: "In the banks. With `hardware`, what `SQ_LDS_IDX_ACTIVE` would count."}
        conflict_cycles: {type: integer, description: "`data_cycles` less one for each lane group. With `hardware`, what `SQ_LDS_BANK_CONFLICT` would count."}
        ways: {type: integer, description: The cycles of the worst lane group.}
        misaligned_cycles: {type: integer, description: "With `hardware`, what the slow path adds to `data_cycles`; absent when nothing."}
        evidence: {type: string, enum: [measured, documented, assumed], description: "With `hardware`, how well the opcode's phases are known."}
        warnings: {$ref: "#/components/schemas/Warnings"}
        groups:
          type: array
          description: The groups of lanes that the LDS serves together, in order.
          items:
            type: object
            required: [wave, pass, lanes, addresses, banks, cycles, contended_banks, conflicting_banks]
            properties:
              wave: {type: integer}
              pass: {type: integer, description: "0, or 1 for the second address of a two-address opcode."}
              lanes: {type: array, items: {type: integer}, description: "The active work-items, numbered through the workgroup."}
              addresses: {type: array, items: {type: integer}, description: "Of each lane, offsets included."}
              banks: {type: array, items: {$ref: "#/components/schemas/Integers"}, description: That each lane touches.}
              cycles: {type: integer}
              contended_banks: {type: array, items: {type: integer}, description: Those with the most requests.}
              conflicting_banks: {type: array, items: {type: integer}, description: Those with more than one.}
        banks:
          type: array
          description: Every bank that the opcode sees.
          items:
            type: object
            required: [bank, work_items, imbalanced]
            properties:
              bank: {type: integer}
              work_items: {type: integer}
              imbalanced: {type: boolean, description: "More than twice the even share, itself rounded up."}

    # /lds/optimize

    OptimizeRequest:
      type: object
      required: [arch, rows, cols, element_bytes, accesses]
      additionalProperties: false
      properties:
        arch: {$ref: "#/components/schemas/Arch"}
        wave_size: {$ref: "#/components/schemas/WaveSize"}
        workgroup_size: {$ref: "#/components/schemas/WorkgroupSize"}
        rows: {type: integer, minimum: 1}
        cols: {type: integer, minimum: 1}
        element_bytes: {type: integer, enum: [1, 2, 4, 8, 16]}
        accesses:
          type: array
          minItems: 1
          maxItems: 256
          items:
            type: object
            description: >-
              An instruction needs `opcode`, `row` and `col`. The last two name each work-item's first element; `null` in either is an inactive lane.
              Offsets count through the row-major tile, and every layout keeps them right.
              An access with `store` or `load` is all the instructions that move the whole tile, and has no other field but `weight`.
            additionalProperties: false
            properties:
              opcode: {$ref: "#/components/schemas/Opcode"}
              row: {$ref: "#/components/schemas/Coordinate"}
              col: {$ref: "#/components/schemas/Coordinate"}
              offset0: {$ref: "#/components/schemas/Offset"}
              offset1: {$ref: "#/components/schemas/Offset"}
              store: {$ref: "#/components/schemas/RegisterLayout"}
              load: {$ref: "#/components/schemas/RegisterLayout"}
              weight: {type: integer, minimum: 0, maximum: 1000000000, default: 1, description: "How often it runs. With 0 it must stay legal, but its conflicts do not count."}
        kinds:
          type: array
          minItems: 1
          description: The default is both, which also allows their combinations. Swizzles include rotations and permutations of the rows.
          items: {type: string, enum: [padding, swizzle]}
        max_extra_bytes: {type: integer, minimum: 0, description: The default is what fits the LDS.}
        top: {type: integer, minimum: 1, maximum: 100, default: 5, description: The most layouts to list.}
        direct_load_bytes:
          type: integer
          enum: [4, 16]
          description: The tile is filled by loads straight into LDS, so a lane's bytes stay together and pads fall only between whole waves' blocks.
        detail: {type: boolean, default: false, description: Adds `banks` to the baseline and each layout.}
        candidates:
          type: array
          maxItems: 10000
          items:
            type: object
            description: It needs an `address` or a `layout`.
            additionalProperties: false
            properties:
              id: {$ref: "#/components/schemas/CandidateID"}
              layout:
                type: string
                maxLength: 4096
                description: >-
                  A shared layout as Triton's IR prints it (`#ttg.swizzled_shared`, `padded_shared`, `shared_linear` or `amd_rotating_shared`)
                  or as a reply's `triton` has it, or CuTe's `Swizzle<B,M,S>` over the elements' row-major numbers.
              address: {type: string, maxLength: 1024, description: "An element's byte address, as a formula of `row` and `col`."}
        definitions:
          description: "The `#name = …` lines of Triton's IR, which layouts may use. Other text is passed over, so the whole file will do, up to 4 MiB."
          oneOf: [{type: string}, {type: array, items: {type: string}}]
    RegisterLayout:
      type: string
      maxLength: 4096
      description: >-
        As Triton's IR prints it: `#ttg.blocked`, `linear`, `dot_op`, `amd_mfma`, `amd_wmma` or `slice`. Its warps give the workgroup.
        A request may have 32. With any, layouts and candidates are ranked by `cycles` first, since their instructions may differ.
    OpcodeCounts:
      type: object
      description: How many instructions of each opcode a wave executes for the `store` and `load` accesses, before weighting.
      additionalProperties: {type: integer}
    Coordinate:
      oneOf:
        - $ref: "#/components/schemas/Formula"
        - $ref: "#/components/schemas/LaneValues"
    CandidateID:
      description: Returned as it came. At most 2 KiB as JSON.
      oneOf: [{type: string}, {type: number}]
    OptimizeReply:
      type: object
      description: The one warning is `search_cut_short`.
      required: [arch, model, bank_count, baseline]
      properties:
        arch: {$ref: "#/components/schemas/Arch"}
        model: {$ref: "#/components/schemas/Model"}
        bank_count: {type: integer, description: "The most banks that any of the accesses sees, and so the range of `banks`."}
        baseline: {$ref: "#/components/schemas/Layout"}
        layouts:
          type: array
          minItems: 1
          description: Those that beat the baseline, by `conflict_cycles`, then `merged_conflict_cycles`, then `extra_bytes`, then simplicity. If none does, the baseline alone.
          items: {$ref: "#/components/schemas/Layout"}
        narrower:
          type: object
          description: A layout with fewer conflicts and fewer cycles than the best, once some accesses are split. Its `accesses` have an entry for each piece.
          required: [message, bytes, accesses, layout]
          properties:
            message: {type: string}
            bytes: {type: integer, description: Of each piece.}
            accesses: {$ref: "#/components/schemas/Integers"}
            layout: {$ref: "#/components/schemas/Layout"}
        candidates:
          type: array
          description: In the order given. One that is not valid has a `reason` and no figures.
          items:
            type: object
            required: [valid]
            properties:
              id: {$ref: "#/components/schemas/CandidateID"}
              valid: {type: boolean}
              reason: {type: string}
              conflict_cycles: {type: integer}
              cycles: {type: integer}
              extra_bytes: {type: integer}
              opcodes: {$ref: "#/components/schemas/OpcodeCounts"}
              warnings: {$ref: "#/components/schemas/Warnings"}
        best_index: {type: integer, description: "The first valid candidate with the fewest `conflict_cycles`, then `extra_bytes`; absent if none is valid. With register layouts, `cycles` come first, and one that Triton miscompiles comes last."}
        warnings: {$ref: "#/components/schemas/Warnings"}
    Layout:
      type: object
      description: The baseline may warn `misaligned`, and the others `may_merge` or `may_miscompile`. With register layouts, any layout or candidate may warn `misaligned`, `may_differ` or `miscompiled`.
      required: [kind, conflict_cycles, cycles, extra_bytes, address, address_python, inverse, inverse_python, accesses]
      properties:
        kind: {type: string, enum: [row_major, padding, swizzle, rotation, combined, column_major]}
        conflict_cycles: {type: integer, description: The weighted sum over the accesses.}
        merged_conflict_cycles: {type: integer, description: The most that a compiler can make of `conflict_cycles` by merging accesses into two-address instructions.}
        cycles: {type: integer, description: The weighted sum over the accesses.}
        extra_bytes: {type: integer, description: "Beyond the tile's own, trailing pad included."}
        address: {type: string, description: "An element's byte address from `row` and `col`, in C and as a formula."}
        address_python: {type: string}
        inverse: {$ref: "#/components/schemas/Inverse"}
        inverse_python: {$ref: "#/components/schemas/Inverse"}
        triton: {type: string, description: "A Gluon `SwizzledSharedLayout`, `PaddedSharedLayout` or `SharedLinearLayout`, where one fits."}
        accesses:
          type: array
          description: What `/lds/analyze` gives for each, before weighting.
          items: {$ref: "#/components/schemas/AccessResult"}
        opcodes: {$ref: "#/components/schemas/OpcodeCounts"}
        banks:
          type: array
          description: The bank of each element's first byte, by row and then column.
          items: {$ref: "#/components/schemas/Integers"}
        warnings: {$ref: "#/components/schemas/Warnings"}
    Inverse:
      type: object
      description: The element at a byte address, as formulas of `offset`. They mean nothing inside a pad.
      required: [row, col]
      properties:
        row: {type: string}
        col: {type: string}

    # /lds/simulate

    SimulateRequest:
      type: object
      required: [arch, steps]
      additionalProperties: false
      properties:
        arch: {$ref: "#/components/schemas/Arch"}
        wave_size: {$ref: "#/components/schemas/WaveSize"}
        workgroup_size: {$ref: "#/components/schemas/WorkgroupSize"}
        model: {$ref: "#/components/schemas/Model"}
        steps:
          type: array
          maxItems: 100000
          description: At most 1,000 as text.
          items:
            type: object
            description: An access, a `wait` or an `idle`.
            additionalProperties: false
            properties:
              opcode: {$ref: "#/components/schemas/Opcode"}
              address: {$ref: "#/components/schemas/Formula"}
              addresses: {$ref: "#/components/schemas/LaneValues"}
              offset0: {$ref: "#/components/schemas/Offset"}
              offset1: {$ref: "#/components/schemas/Offset"}
              wait: {type: integer, minimum: 0, description: "`lgkmcnt(N)`: until at most so many accesses are outstanding."}
              idle: {type: integer, minimum: 0, maximum: 1000000000, description: Cycles spent on other work.}
    SimulateReply:
      type: object
      required: [arch, model, total_cycles, stall_cycles, rows]
      properties:
        arch: {$ref: "#/components/schemas/Arch"}
        model: {$ref: "#/components/schemas/Model"}
        total_cycles: {type: integer}
        stall_cycles: {type: integer}
        rows:
          type: array
          items:
            type: object
            required: [stall_cycles, end_cycle]
            properties:
              stall_cycles: {type: integer}
              end_cycle: {type: integer, description: The clock once the step has issued.}
              cause: {$ref: "#/components/schemas/Cause"}
              warnings: {$ref: "#/components/schemas/Warnings"}

    # /waitcount

    Wait:
      oneOf:
        - type: string
          description: "`zero`, `max`, or wait instructions, one a line."
        - type: object
          description: How many operations may still be pending on each counter. Naming one that the GPU lacks is an error.
          additionalProperties: false
          properties:
            load: {type: integer, minimum: 0}
            store: {type: integer, minimum: 0}
            vs: {type: integer, minimum: 0}
            ds: {type: integer, minimum: 0}
            km: {type: integer, minimum: 0}
            exp: {type: integer, minimum: 0}
            tensor: {type: integer, minimum: 0}
            drain:
              type: array
              maxItems: 64
              description: Counters to wait for 0 on. `/schedule` leaves out those with nothing pending.
              items: {type: string, enum: [load, store, vs, ds, km, exp, tensor]}
            comment: {type: string}
    Counts:
      type: object
      description: The counters that are waited on, of `load`, `store`, `vs`, `ds`, `km`, `exp` and `tensor`. Text may also name `sample`, `bvh`, `x` and `async`. In gfx12's expert scheduling mode a row may name `va_vdst` and `vm_vsrc`, the fields of `s_wait_alu`.
      additionalProperties: {type: integer}
    WaitcountRequest:
      type: object
      required: [arch, waits]
      additionalProperties: false
      properties:
        arch: {$ref: "#/components/schemas/Arch"}
        wave_size: {$ref: "#/components/schemas/WaveSize"}
        model: {$ref: "#/components/schemas/Model"}
        waits: {type: array, maxItems: 200000, items: {$ref: "#/components/schemas/Wait"}}
    WaitcountReply:
      type: object
      required: [arch, model, counts, assembly]
      properties:
        arch: {$ref: "#/components/schemas/Arch"}
        model: {$ref: "#/components/schemas/Model"}
        counts: {$ref: "#/components/schemas/Counts"}
        assembly: {type: string, description: "The counts, saturated to the model's maxima, with the comments."}

    # /schedule

    Procedure:
      type: string
      enum: [sequential, round_robin, random, cooperative, priority, search]
      default: priority
    Lock:
      type: string
      enum: [branch, m0, vcc, scc]
      description: In order of rank. `branch` and `scc` shut the other streams out; `m0` and `vcc` only hold back their locks.
    ScheduleRequest:
      type: object
      required: [arch, streams]
      additionalProperties: false
      properties:
        arch: {$ref: "#/components/schemas/Arch"}
        wave_size: {$ref: "#/components/schemas/WaveSize"}
        workgroup_size: {$ref: "#/components/schemas/WorkgroupSize"}
        model: {$ref: "#/components/schemas/Model"}
        procedure: {$ref: "#/components/schemas/Procedure"}
        cost: {type: string, enum: [linear_weighted, uniform, min_nops, waitcnt_nop, none], default: linear_weighted, description: What `priority` and `cooperative` minimise.}
        ds_observer: {type: string, enum: [queue, lds_model], description: "The default is `lds_model` if any entry has addresses, else `queue`."}
        seed: {type: integer, format: int64, default: 0, description: Of `random`.}
        effort: {type: integer, minimum: 1, maximum: 10, default: 4, description: Of `search`.}
        memory_latency_cycles: {$ref: "#/components/schemas/MemoryLatency"}
        explicit_waits: {type: string, enum: [keep, recompute], default: keep, description: "`recompute` drops the caller's waits."}
        strict_locks: {type: boolean, default: false, description: "A branch must be under the `branch` lock, and a read of a special register under `m0`, `vcc` or `scc`."}
        allow_shared_registers: {type: boolean, default: false, description: Skips the check that the streams are independent.}
        annotate: {type: boolean, default: false, description: Writes the observers' notes and the waits' comments into the code.}
        streams:
          type: array
          maxItems: 256
          items:
            type: object
            description: Has either `instructions` or `assembly`. A request may have 200,000 entries.
            additionalProperties: false
            properties:
              instructions: {type: array, items: {$ref: "#/components/schemas/Entry"}}
              assembly: {type: string, description: An entry for each line that is not blank.}
    Entry:
      oneOf:
        - type: string
          description: An instruction, a label, a directive or a comment.
        - type: object
          additionalProperties: false
          properties:
            text: {type: string}
            wait: {$ref: "#/components/schemas/Wait"}
            address: {$ref: "#/components/schemas/Formula"}
            addresses: {$ref: "#/components/schemas/LaneValues"}
            lock: {$ref: "#/components/schemas/Lock"}
            unlock:
              description: The top lock, by name or as `true`.
              oneOf: [{$ref: "#/components/schemas/Lock"}, {type: boolean}]
            sync: {type: string, description: No stream passes until all that name it have arrived. One of them may have `text`.}
            lds:
              description: The tag of the LDS buffer that it touches; on a barrier, a list.
              oneOf: [{type: integer}, {type: array, maxItems: 256, items: {type: integer}}]
    ScheduleReply:
      type: object
      required: [arch, model, procedure, total_cycles, loops, assumptions, assembly, rows, end]
      properties:
        arch: {$ref: "#/components/schemas/Arch"}
        model: {$ref: "#/components/schemas/Model"}
        procedure: {$ref: "#/components/schemas/Procedure"}
        total_cycles: {type: integer, description: "Predicted for the finished code, on the same terms under every procedure and model."}
        loops: {$ref: "#/components/schemas/Loops"}
        assumptions: {$ref: "#/components/schemas/Assumptions"}
        assembly: {type: string}
        rows:
          type: array
          description: One for each entry, in issue order. Warnings are `wait_tightened`, `clause_split`, `not_modelled`, `misaligned`, `beyond_lds` and `inactive_lanes`.
          items:
            type: object
            required: [stream, index, text, stall_slots, nops, wait, start_cycle, stall_cycles]
            properties:
              stream: {type: integer}
              index: {type: integer}
              text: {type: string}
              stall_slots: {type: integer, description: "The observers' estimate, which steers `priority` and `cooperative`."}
              nops: {type: integer, description: Printed for the entry.}
              hazard_fix: {type: array, items: {type: string}, description: "The instructions other than nops that hazards add before the entry."}
              hazard_fix_after: {type: array, items: {type: string}, description: Those that they add after it.}
              wait: {$ref: "#/components/schemas/Counts"}
              start_cycle: {type: integer, description: "When its instruction issues, after its wait, nops and stalls."}
              stall_cycles: {type: integer}
              cause: {$ref: "#/components/schemas/Cause"}
              warnings: {$ref: "#/components/schemas/Warnings"}
        end:
          type: object
          description: What the code leaves unfinished on every way out of it but `s_endpgm`, for whoever pastes it into a kernel.
          required: [pending, wait, hazards, fix]
          properties:
            pending:
              type: array
              description: The entries that may still hold registers or bytes of the LDS.
              items:
                type: object
                required: [stream, index, text, wait]
                properties:
                  stream: {type: integer}
                  index: {type: integer}
                  text: {type: string}
                  writes: {type: array, items: {type: string}, description: The registers that it has yet to write.}
                  reads: {type: array, items: {type: string}, description: The registers that must not be overwritten yet.}
                  wait: {$ref: "#/components/schemas/Counts"}
            wait: {$ref: "#/components/schemas/Counts"}
            hazards:
              type: array
              description: The entries that the code after may follow too closely.
              items:
                type: object
                required: [stream, index, text, hazard, fix]
                properties:
                  stream: {type: integer}
                  index: {type: integer}
                  text: {type: string}
                  hazard: {type: string, description: The name of its row in docs/hazards.md.}
                  fix: {type: string, description: "The lines that close it, whatever follows."}
            fix: {type: string, description: "The lines that make the code safe whatever follows: `wait`, which finishes plain stores too, and then the hazards' fixes."}
            vgpr_msb: {type: integer, description: "What `s_set_vgpr_msb` is left at, unless that is 0."}

    # /graph/deduplicate

    KernelGraph:
      type: object
      description: At every level, other fields are carried through. `control.orderTable` is dropped.
      required: [control, coordinates, mapper]
      additionalProperties: true
      properties:
        control: {$ref: "#/components/schemas/Hypergraph"}
        coordinates: {$ref: "#/components/schemas/Hypergraph"}
        mapper:
          type: object
          required: [connections]
          additionalProperties: true
          properties:
            connections:
              type: array
              items:
                type: object
                required: [control, coordinate, connection]
                additionalProperties: true
                properties:
                  control: {$ref: "#/components/schemas/GraphTag"}
                  coordinate: {$ref: "#/components/schemas/GraphTag"}
                  connection:
                    type: object
                    required: [type]
                    additionalProperties: true
                    properties:
                      type: {type: string, example: TypeAndSubDimension}
    GraphTag: {type: integer, format: int32, minimum: 1, description: An element's id. The two graphs number independently.}
    Hypergraph:
      type: object
      required: [elements, incidence]
      additionalProperties: true
      properties:
        nextIndex: {type: integer, minimum: 1, description: The first free id. The reply has it if the request does.}
        elements:
          type: array
          items:
            type: object
            required: [id, type]
            additionalProperties: true
            properties:
              id: {$ref: "#/components/schemas/GraphTag"}
              type: {type: string, description: "`Node.KIND` or `Edge.KIND`."}
        incidence:
          description: Links from a node to an edge, and from an edge to a node. The reply has the request's form.
          oneOf:
            - type: array
              items:
                type: object
                required: [src, dst, edgeOrder]
                additionalProperties: true
                properties:
                  src: {$ref: "#/components/schemas/GraphTag"}
                  dst: {$ref: "#/components/schemas/GraphTag"}
                  edgeOrder: {type: integer, minimum: 0, description: The node's place among the edge's inputs or outputs.}
            - type: object
              required: [incidenceBySrc, incidenceByDst]
              additionalProperties: true
              properties:
                incidenceBySrc: {$ref: "#/components/schemas/GraphNeighbours"}
                incidenceByDst: {$ref: "#/components/schemas/GraphNeighbours"}
    GraphNeighbours:
      type: object
      description: From an id to its neighbours, in order.
      additionalProperties: {type: array, items: {$ref: "#/components/schemas/GraphTag"}}
    DeduplicateReply:
      type: object
      required: [graph, removed_operations, removed_coordinates]
      properties:
        graph: {$ref: "#/components/schemas/KernelGraph"}
        removed_operations:
          type: array
          description: The duplicate loads and stores, by ascending tag.
          items:
            type: object
            required: [tag, duplicate_of, pass]
            properties:
              tag: {$ref: "#/components/schemas/GraphTag"}
              duplicate_of: {$ref: "#/components/schemas/GraphTag"}
              pass: {type: string, enum: [workgroup, wave]}
        removed_coordinates:
          type: array
          description: Their tiles, ascending.
          items: {$ref: "#/components/schemas/GraphTag"}
        warnings: {$ref: "#/components/schemas/Warnings"}

    # /targets

    AssemblyRequest:
      type: object
      description: It has either `assembly` or `binary`.
      properties:
        assembly: {type: string, description: "Assembly, the output of `llvm-objdump -d`, or rocprofv3's `code.json` or `stats_*.csv`."}
        binary: {type: string, format: byte, description: "A code object, an offload bundle or a host's file, in base64."}
        arch: {$ref: "#/components/schemas/Arch"}
        wave_size: {$ref: "#/components/schemas/WaveSize"}
        workgroup: {type: array, minItems: 1, maxItems: 3, items: {type: integer, minimum: 1}, description: "x, y and z."}
        kernel: {type: string, description: "The kernels or functions to report on: a name, mangled or not, or a pattern such as `gemm*`."}
        kernargs:
          type: object
          description: Values by byte offset. Each is as wide as the metadata says, or else 4 bytes if it fits and 8 if not.
          additionalProperties: {type: integer}
        kernargs_by_name:
          type: object
          description: Values by name, where the metadata records the names.
          additionalProperties: {type: integer}
        dynamic_lds_bytes: {type: integer, minimum: 0, maximum: 1048576, description: "The LDS that the launch adds to the descriptor's size: Triton's `shared`."}
        trips:
          type: object
          description: How often loops run, by label, where the code and `kernargs` do not settle that.
          additionalProperties: {type: integer, minimum: 1, maximum: 1000000000}
        memory_latency_cycles: {$ref: "#/components/schemas/MemoryLatency"}
        memory_bytes_per_cycle: {$ref: "#/components/schemas/MemoryBandwidth"}
        workgroups_per_cu: {$ref: "#/components/schemas/WorkgroupsPerCU"}
        grid: {$ref: "#/components/schemas/Grid"}
        detail: {type: boolean, description: Adds `opcode` and `addresses` to each LDS instruction.}
        layouts: {type: boolean, description: Adds `buffers` to each kernel.}
        activity: {type: boolean, description: Adds `activity` to each kernel.}
    CompareRequest:
      type: object
      required: [variants]
      additionalProperties: false
      properties:
        variants:
          type: array
          minItems: 1
          maxItems: 64
          description: Each audit must find one kernel, so a file that has several needs `kernel`.
          items:
            type: object
            required: [audit]
            additionalProperties: false
            properties:
              name: {type: string, description: Its index by default.}
              audit: {$ref: "#/components/schemas/AssemblyRequest"}
              options: {type: object, additionalProperties: {type: string}, description: "More of the audit's options, written as in its query."}
    Comparison:
      type: object
      required: [work, variants]
      properties:
        work: {type: string, enum: [matrix_flops, flops, memory_bytes, work_items], description: The first of these that every variant does.}
        variants:
          type: array
          items:
            type: object
            required: [name, kernel, arch, rank, relative_time, work_per_cu_cycle, cycles, workgroups_per_cu, bottleneck, matrix_utilization, errors]
            properties:
              name: {type: string}
              kernel: {type: string}
              arch: {$ref: "#/components/schemas/Arch"}
              rank: {type: integer, description: From 1. A variant within 5% of the first of a rank shares it.}
              too_close_to_call: {type: array, items: {type: string}, description: The nearest variants whose times are within 5% of this one's.}
              relative_time: {type: number, description: 1 for the best.}
              work_per_cu_cycle: {type: number}
              loop: {type: string, description: "The main loop, which is compared if some trip count is not known. Otherwise the whole kernel is."}
              cycles: {type: integer}
              workgroups_per_cu: {type: integer}
              bottleneck: {type: string, enum: [matrix, valu, lds, memory, issue, latency]}
              matrix_utilization: {type: number}
              errors: {type: integer, description: "That the audit found, since a variant may be fast because it is wrong."}
    Activity:
      type: object
      description: >-
        With `activity`, what the oldest 16 waves of one SIMD do over about two iterations of the innermost loop that takes the
        most time, or else over the whole kernel. It ends early after 4,000 spans, and is absent if the times are only estimates.
      required: [cycles, waves]
      properties:
        loop: {type: string}
        cycles: {type: integer}
        waves:
          type: array
          items:
            type: object
            required: [workgroup, wave, spans]
            properties:
              workgroup: {type: integer}
              wave: {type: integer}
              spans:
                type: array
                items:
                  type: object
                  description: Has the `unit` that the wave issues to, or the `cause` that it is stalled for.
                  required: [start_cycle, cycles, line]
                  properties:
                    start_cycle: {type: integer}
                    cycles: {type: integer}
                    line: {$ref: "#/components/schemas/Line"}
                    unit: {type: string, enum: [matrix, valu, lds, memory, scalar]}
                    cause: {$ref: "#/components/schemas/Cause"}
    Line:
      type: integer
      description: From 1, in the file as sent. What a macro expands to has the line of its call. In a binary it counts the kernel's instructions.
    CodeAddress:
      type: string
      description: Where a binary or its disassembly has the instruction, such as `0x1700`.
    Source:
      type: object
      description: Where the file has `.loc`, DWARF, or the lines of `llvm-objdump -l`.
      required: [file, line]
      properties:
        file: {type: string}
        line: {type: integer}
        inlined_at:
          type: array
          description: The calls through which the line was inlined, innermost first.
          items:
            type: object
            required: [file, line]
            properties:
              file: {type: string}
              line: {type: integer}
    LineWarnings:
      type: array
      description: Absent when there are none.
      items:
        type: object
        required: [code, message]
        properties:
          code: {type: string}
          message: {type: string}
          line: {$ref: "#/components/schemas/Line"}
    AssemblyReply:
      type: object
      required: [arch, model, kernels]
      properties:
        arch: {$ref: "#/components/schemas/Arch"}
        model: {$ref: "#/components/schemas/Model"}
        kernels: {type: array, items: {$ref: "#/components/schemas/Kernel"}, description: "For each target, its kernels and then the functions that they call. `arch` is that of the first."}
        calibration: {$ref: "#/components/schemas/Calibration"}
        uncalled_functions: {type: array, items: {type: string}, description: Left out unless `kernel` names one.}
        warnings: {$ref: "#/components/schemas/LineWarnings"}
    Kernel:
      type: object
      required: [name, arch, workgroup, wave_size, summary, findings, lds, waits, hazards, total_cycles, loops, assumptions, rows]
      properties:
        name: {type: string, description: Empty for a fragment.}
        demangled_name: {type: string, description: Of a C++ name.}
        target_id: {type: string, description: "Where the file states features too, as in `gfx90a:xnack+`."}
        function: {type: boolean, description: "It is no kernel, but is called by one."}
        arch: {$ref: "#/components/schemas/Arch"}
        workgroup: {type: array, minItems: 3, maxItems: 3, items: {type: integer}}
        wave_size: {$ref: "#/components/schemas/WaveSize"}
        summary: {$ref: "#/components/schemas/Summary"}
        findings:
          type: array
          description: All that the audit has to say, by severity and then by cost. `warnings`, `lds`, `waits` and `hazards` are views of them.
          items: {$ref: "#/components/schemas/Finding"}
        warnings: {$ref: "#/components/schemas/LineWarnings"}
        lds: {type: array, items: {$ref: "#/components/schemas/LDSInstruction"}}
        buffers: {type: array, description: "With `layouts`, in the order of their addresses.", items: {$ref: "#/components/schemas/Buffer"}}
        waits:
          type: array
          items:
            type: object
            required: [line, kind, message, fix]
            properties:
              line: {$ref: "#/components/schemas/Line"}
              source: {$ref: "#/components/schemas/Source"}
              code_address: {$ref: "#/components/schemas/CodeAddress"}
              kind: {type: string, enum: [missing, too_strict, redundant, suspect]}
              message: {type: string}
              fix: {type: string, description: "Lines to put before the instruction or, if it is a wait, in its place. Empty to delete a wait."}
        hazards:
          type: array
          items:
            type: object
            required: [line, producer_line, nops, fix, hazard, severity, message]
            properties:
              line: {$ref: "#/components/schemas/Line"}
              source: {$ref: "#/components/schemas/Source"}
              code_address: {$ref: "#/components/schemas/CodeAddress"}
              producer_line: {$ref: "#/components/schemas/Line"}
              nops: {type: integer, description: Wait states that are missing. It is 0 where the cure is not nops.}
              fix: {type: string, description: "Lines to put before the instruction. Empty if no line there cures it, as for `shift64_amount`."}
              fix_after: {type: string, description: Lines to put after the instruction.}
              hazard: {type: string, description: The name of its row in docs/hazards.md.}
              severity: {type: string, enum: [error, warning]}
              message: {type: string}
        total_cycles: {type: integer}
        loops: {$ref: "#/components/schemas/Loops"}
        assumptions: {$ref: "#/components/schemas/Assumptions"}
        rows:
          type: array
          items:
            type: object
            required: [line, text, start_cycle, stall_cycles]
            properties:
              line: {$ref: "#/components/schemas/Line"}
              source: {$ref: "#/components/schemas/Source"}
              code_address: {$ref: "#/components/schemas/CodeAddress"}
              text: {type: string}
              start_cycle: {type: integer}
              stall_cycles: {type: integer}
              cause: {$ref: "#/components/schemas/Cause"}
              waits_for_line: {$ref: "#/components/schemas/Line"}
              measured_cycles: {type: number, description: "In a trace, the mean time from the end of the instruction before to the end of this one."}
              predicted_cycles: {type: number, description: "The same figure from the simulation, beside `measured_cycles`."}
        calibration: {$ref: "#/components/schemas/Calibration"}
        resources: {$ref: "#/components/schemas/Resources"}
        prediction: {$ref: "#/components/schemas/Prediction"}
        activity: {$ref: "#/components/schemas/Activity"}
    Buffer:
      type: object
      description: An array in the LDS. Its shape is inferred; a `remap` is right even if that is not. It may warn `assumed_address`, `shared_bytes`, `direct_loads` or `search_cut_short`.
      required: [start, bytes, lines, pitch_bytes, rows, cols, element_bytes, stages, conflict_cycles, cycles, workgroups_per_cu, layouts]
      properties:
        start: {type: integer}
        bytes: {type: integer}
        lines: {type: array, description: One for each instruction that accesses it., items: {$ref: "#/components/schemas/Line"}}
        pitch_bytes: {type: integer}
        rows: {type: integer, description: Of each stage.}
        cols: {type: integer}
        element_bytes: {type: integer}
        stages: {type: integer, description: "The copies of the tile that take turns, as in double buffering."}
        triton: {type: string, description: The Gluon layout that it is taken to have now. A layout's `triton` replaces it.}
        conflict_cycles: {type: integer, description: Over all executions.}
        cycles: {type: integer}
        workgroups_per_cu: {type: integer}
        layouts: {type: array, description: "Those that beat it, best first.", items: {$ref: "#/components/schemas/BufferLayout"}}
        reason: {type: string, description: "Why it has no layouts, unless it needs none."}
        bank_count: {type: integer, description: With `banks`.}
        banks:
          type: array
          description: With `detail`, if it has layouts, the bank of each element in its first 16 rows and 128 bytes. Each layout then has the same.
          items: {type: array, items: {type: integer}}
        narrower:
          type: object
          description: A layout with fewer conflicts and fewer cycles than the best, once some lines are split.
          required: [message, bytes, lines, layout]
          properties:
            message: {type: string}
            bytes: {type: integer, description: Of each piece.}
            lines: {type: array, items: {$ref: "#/components/schemas/Line"}}
            layout: {$ref: "#/components/schemas/BufferLayout"}
        warnings: {$ref: "#/components/schemas/Warnings"}
    BufferLayout:
      type: object
      description: >-
        A `Layout` whose figures are over all executions and stages. It may warn `may_merge`, `may_miscompile`, `parts_neighbours`,
        `lowers_occupancy` or `may_lower_occupancy`.
      required: [kind, conflict_cycles, merged_conflict_cycles, cycles, extra_bytes, address, address_python, inverse, inverse_python, accesses, remap, remap_python, vector_bytes, workgroups_per_cu]
      properties:
        kind: {$ref: "#/components/schemas/Layout/properties/kind"}
        conflict_cycles: {type: integer}
        merged_conflict_cycles: {type: integer}
        cycles: {type: integer}
        extra_bytes: {type: integer}
        address: {type: string, description: Within one stage.}
        address_python: {type: string}
        inverse: {$ref: "#/components/schemas/Inverse"}
        inverse_python: {$ref: "#/components/schemas/Inverse"}
        triton: {type: string}
        accesses: {type: array, description: "The first execution of each of the buffer's `lines`.", items: {$ref: "#/components/schemas/AccessResult"}}
        remap: {type: string, description: "A byte's new offset from its old one, `offset`, both from the buffer's `start`; in C and as a formula."}
        remap_python: {type: string}
        vector_bytes: {type: integer, description: Aligned vectors of up to this size stay whole.}
        workgroups_per_cu: {type: integer, description: "If no other buffer changes, and the registers stay as they are."}
        saving_cycles: {type: integer, description: "How much sooner a workgroup is predicted to finish, at the present occupancy."}
        loops:
          type: array
          description: What it saves in each iteration of a loop, outside its inner loops.
          items:
            type: object
            required: [label, first_line, saved_conflict_cycles, saving_cycles]
            properties:
              label: {type: string}
              first_line: {$ref: "#/components/schemas/Line"}
              saved_conflict_cycles: {type: integer}
              saving_cycles: {type: integer}
        warnings: {$ref: "#/components/schemas/Warnings"}
    Finding:
      type: object
      required: [rule, severity, message, fingerprint]
      properties:
        rule: {type: string, enum: [missing_wait, hazard, race, out_of_bounds, bank_conflict, stall, too_strict_wait, redundant_wait, spill, incomplete]}
        severity:
          type: string
          enum: [error, warning, note]
          description: An `error` gives wrong results by the documented rules. A `warning` may be wrong, or costs time. A `note` is advice.
        line: {$ref: "#/components/schemas/Line"}
        message: {type: string}
        source: {$ref: "#/components/schemas/Source"}
        code_address: {$ref: "#/components/schemas/CodeAddress"}
        code: {type: string, description: "The case of an `incomplete` finding, such as `bad_operands` or `unknown_address`; or `misaligned`, or `barrier_hang`."}
        hazard: {type: string, description: "Of a `hazard`: the name of its row in docs/hazards.md."}
        cost_cycles: {type: integer, description: "Of a `bank_conflict` or a `stall`, over all its executions."}
        waves: {type: array, items: {type: integer}, description: "Of a `race`: the wave on this line, and then the one on the related line."}
        address: {type: integer, description: "Of `out_of_bounds`: a byte past the end."}
        lds_bytes: {type: integer, description: "Of `out_of_bounds`: the size that the workgroup has."}
        saving_cycles: {type: integer, description: "How much sooner a workgroup would finish without a `bank_conflict` or a `spill`. A conflict that other work hides has 0."}
        cleared_by:
          type: array
          description: With `layouts`, those that together would clear a `bank_conflict`, one for each buffer in which it lies.
          items:
            type: object
            required: [buffer, layout]
            properties:
              buffer: {type: integer, description: "An index in `buffers`."}
              layout: {type: integer, description: "An index in that buffer's `layouts`."}
        related:
          type: array
          items:
            type: object
            required: [line, message]
            properties:
              line: {$ref: "#/components/schemas/Line"}
              source: {$ref: "#/components/schemas/Source"}
              code_address: {$ref: "#/components/schemas/CodeAddress"}
              message: {type: string}
        fingerprint: {type: string, description: "Survives moved lines, new comments and renumbered registers. It is distinct within a kernel."}
        edits:
          type: array
          description: They cure the finding. All those of a reply are safe together, and so is any choice of whole findings. Make an edit that two findings share once.
          items:
            type: object
            required: [line, action]
            properties:
              line: {$ref: "#/components/schemas/Line"}
              action: {type: string, enum: [insert_before, replace, delete]}
              text: {type: string, description: One or more whole lines. Absent for `delete`.}
    LDSInstruction:
      type: object
      description: An LDS instruction, or a flat access that may go there. `cycles`, `conflict_cycles` and `ways` are of each wave's first execution. Only `known` and `assumed` ones have them.
      required: [line, text, status, executions, total_conflict_cycles]
      properties:
        line: {$ref: "#/components/schemas/Line"}
        source: {$ref: "#/components/schemas/Source"}
        code_address: {$ref: "#/components/schemas/CodeAddress"}
        text: {type: string}
        status: {type: string, enum: [known, assumed, unknown, no_address, unreached]}
        reason: {type: string, description: Why it is `assumed` or `unknown`.}
        cycles: {type: integer}
        conflict_cycles: {type: integer}
        ways: {type: integer}
        executions: {type: integer, description: By the wave that has the most. It is 0 if no wave reaches the line.}
        total_conflict_cycles: {type: integer, description: Of all waves and all executions.}
        worst:
          type: object
          description: The execution with the most conflict cycles.
          required: [ways, conflict_cycles]
          properties:
            ways: {type: integer}
            conflict_cycles: {type: integer}
            addresses: {type: array, items: {$ref: "#/components/schemas/LaneValues"}}
        warnings: {$ref: "#/components/schemas/Warnings"}
        opcode: {$ref: "#/components/schemas/Opcode"}
        addresses:
          type: array
          description: One list for each address that the instruction forms, offsets included.
          items: {$ref: "#/components/schemas/LaneValues"}
    Summary:
      type: object
      required: [conflict_cycles, missing_waits, hazards, unknown_lds, unknown_instructions, complete, errors, races, out_of_bounds, total_conflict_cycles]
      properties:
        conflict_cycles: {type: integer, description: "Of `known` and `assumed` accesses, each counted once."}
        missing_waits: {type: integer}
        hazards: {type: integer}
        unknown_lds: {type: integer}
        unknown_instructions: {type: integer}
        complete: {type: boolean, description: "False if an LDS address, an instruction, a call or a branch's target was not understood."}
        errors: {type: integer, description: Findings whose severity is `error`.}
        races: {type: integer, description: Those that are errors.}
        out_of_bounds: {type: integer, description: Those that are errors.}
        total_conflict_cycles: {type: integer, description: Over all executions.}
    FixKind:
      type: string
      enum: [safety, waits, schedule]
      description: "`safety` adds missing waits and cures hazards, `waits` loosens and deletes waits, and `schedule` reorders the blocks of loops."
    FixRequest:
      type: object
      required: [assembly]
      properties:
        assembly: {type: string}
        fixes: {type: array, items: {$ref: "#/components/schemas/FixKind"}, default: [safety]}
        rename: {type: boolean, description: "Lets `schedule` use registers that cost no occupancy."}
        effort: {type: integer, minimum: 1, maximum: 10, description: "Of `schedule`'s search."}
        arch: {$ref: "#/components/schemas/Arch"}
        wave_size: {$ref: "#/components/schemas/WaveSize"}
        workgroup: {type: array, minItems: 1, maxItems: 3, items: {type: integer, minimum: 1}, description: "x, y and z."}
        kernel: {type: string, description: "The kernels or functions to fix: a name, mangled or not, or a pattern such as `gemm*`."}
        kernargs:
          type: object
          description: Values by byte offset. Each is as wide as the metadata says, or else 4 bytes if it fits and 8 if not.
          additionalProperties: {type: integer}
        kernargs_by_name:
          type: object
          description: Values by name, where the metadata records the names.
          additionalProperties: {type: integer}
        dynamic_lds_bytes: {type: integer, minimum: 0, maximum: 1048576, description: "The LDS that the launch adds to the descriptor's size: Triton's `shared`."}
        trips:
          type: object
          description: How often loops run, by label, where the code and `kernargs` do not settle that.
          additionalProperties: {type: integer, minimum: 1, maximum: 1000000000}
        memory_latency_cycles: {$ref: "#/components/schemas/MemoryLatency"}
        memory_bytes_per_cycle: {$ref: "#/components/schemas/MemoryBandwidth"}
        workgroups_per_cu: {$ref: "#/components/schemas/WorkgroupsPerCU"}
        grid: {$ref: "#/components/schemas/Grid"}
        detail: {type: boolean, description: Changes nothing here.}
        layouts: {type: boolean, description: Changes nothing here.}
        activity: {type: boolean, description: Changes nothing here.}
    FixReply:
      type: object
      required: [assembly, diff, kernels]
      properties:
        assembly: {type: string, description: "The whole file. Lines that were not touched are as they were sent, byte for byte."}
        diff: {type: string, description: Unified. Empty if nothing changed.}
        warnings: {$ref: "#/components/schemas/LineWarnings"}
        kernels:
          type: array
          items:
            type: object
            required: [name, arch, applied, before, after]
            properties:
              name: {type: string}
              demangled_name: {type: string}
              arch: {$ref: "#/components/schemas/Arch"}
              applied: {type: array, items: {$ref: "#/components/schemas/FixKind"}, description: The kinds that changed it.}
              before: {$ref: "#/components/schemas/KernelFigures"}
              after: {$ref: "#/components/schemas/KernelFigures"}
              declined:
                type: array
                description: What was asked for and not done. Absent when there is none.
                items:
                  type: object
                  required: [fix, reason]
                  properties:
                    fix: {$ref: "#/components/schemas/FixKind"}
                    rule: {type: string, description: "Of the finding that stays, if it is one."}
                    line: {$ref: "#/components/schemas/Line"}
                    reason: {type: string}
              warnings: {$ref: "#/components/schemas/LineWarnings"}
    KernelFigures:
      type: object
      description: As in the audit. The lines of `after` are those of the new file.
      required: [summary, loops, resources, prediction]
      properties:
        summary: {$ref: "#/components/schemas/Summary"}
        loops: {$ref: "#/components/schemas/Loops"}
        resources: {$ref: "#/components/schemas/Resources"}
        prediction: {$ref: "#/components/schemas/Prediction"}
    Targets:
      type: object
      required: [targets, limits]
      properties:
        targets:
          type: array
          items:
            type: object
            required: [arch, products, wave_sizes, lds_bytes, models, routes, opcodes]
            properties:
              arch: {$ref: "#/components/schemas/Arch"}
              products: {type: array, items: {type: string}}
              wave_sizes: {type: array, items: {type: integer}, description: The default comes first.}
              lds_bytes: {type: integer}
              models: {type: array, items: {$ref: "#/components/schemas/Model"}}
              routes:
                type: object
                description: The routes that take this GPU, each with its models.
                additionalProperties: {type: array, items: {$ref: "#/components/schemas/Model"}}
              opcodes:
                type: object
                description: The LDS opcodes that each model covers, in CDNA's spelling.
                additionalProperties: {type: array, items: {type: string}}
        limits:
          type: object
          description: Per request, unless the name says otherwise.
          additionalProperties: {type: number}
