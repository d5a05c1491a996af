package ldsperf_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"ldsperf"
)

var ctx = context.Background()

func ExampleAnalyze() {
	reply, err := ldsperf.Analyze(ctx, ldsperf.AnalyzeRequest{
		Arch:     "gfx950",
		Model:    ldsperf.ModelHardware,
		Accesses: []ldsperf.Access{{Opcode: "ds_read_b128", Address: "64*(lane%16) + 16*(lane/16)"}},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(reply.Results[0].Cycles, reply.Results[0].ConflictCycles)
	// Output: 8 4
}

func ExampleSimulate() {
	reply, err := ldsperf.Simulate(ctx, ldsperf.SimulateRequest{
		Arch:  "gfx942",
		Steps: []ldsperf.Step{{Opcode: "ds_read_b32", Address: "4*lane"}, {Wait: new(0)}},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(reply.Rows[1].Cause)
	// Output: wait_lds
}

func ExampleOptimize() {
	reply, err := ldsperf.Optimize(ctx, ldsperf.OptimizeRequest{
		Arch: "gfx942", Rows: 64, Cols: 64, ElementBytes: 2,
		Accesses: []ldsperf.TileAccess{{
			Opcode: "ds_read_b128",
			Row:    ldsperf.Coordinate{Formula: "lane%16"},
			Col:    ldsperf.Coordinate{Formula: "lane/16*8"},
		}},
	})
	if err != nil {
		log.Fatal(err)
	}
	best := reply.Layouts[0]
	fmt.Println(best.Kind, best.ConflictCycles, best.ExtraBytes)
	// Output: swizzle 0 0
}

func ExampleWaitcount() {
	reply, err := ldsperf.Waitcount(ctx, ldsperf.WaitcountRequest{
		Arch:  "gfx942",
		Waits: []ldsperf.Wait{{DS: new(0)}, {Text: "s_waitcnt vmcnt(2)"}},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(reply.Assembly)
	fmt.Println(reply.Counts.Get(ldsperf.CounterLoad))
	// Output:
	// s_waitcnt vmcnt(2) lgkmcnt(0)
	// 2 true
}

func ExampleSchedule() {
	reply, err := ldsperf.Schedule(ctx, ldsperf.ScheduleRequest{
		Arch: "gfx942", Model: ldsperf.ModelHardware, Procedure: ldsperf.ProcedureRoundRobin,
		Streams: []ldsperf.Stream{
			{Assembly: "ds_read_b32 v1, v0\nv_add_f32 v2, v1, v1"},
			{Instructions: []ldsperf.Entry{{Text: "v_mov_b32 v3, 0"}}},
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(reply.Assembly)
	// Output:
	// ds_read_b32 v1, v0
	// v_mov_b32 v3, 0
	// s_waitcnt lgkmcnt(0)
	// v_add_f32 v2, v1, v1
}

func ExampleAudit() {
	reply, err := ldsperf.Audit(ctx, ldsperf.AuditRequest{
		Arch:     "gfx942",
		Assembly: "v_lshlrev_b32 v0, 2, v0\nds_read_b32 v1, v0\nv_add_f32 v2, v1, v1",
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, wait := range reply.Kernels[0].Waits {
		fmt.Println(wait.Line, wait.Kind, wait.Fix)
	}
	// Output: 3 missing s_waitcnt lgkmcnt(0)
}

func ExampleFix() {
	reply, err := ldsperf.Fix(ctx, ldsperf.FixRequest{Arch: "gfx942", Assembly: "ds_read_b32 v1, v0\nv_mov_b32 v2, v1\n"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(reply.Assembly)
	// Output:
	// ds_read_b32 v1, v0
	// s_waitcnt lgkmcnt(0)
	// v_mov_b32 v2, v1
}

func ExampleDeduplicate() {
	graph, err := os.ReadFile("examples/deduplicate.yaml")
	if err != nil {
		log.Fatal(err)
	}
	reply, err := ldsperf.Deduplicate(ctx, ldsperf.DeduplicateRequest{Graph: graph})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(reply.RemovedOperations))
	// Output: 1
}

func ExampleError() {
	_, err := ldsperf.Analyze(ctx, ldsperf.AnalyzeRequest{
		Arch:     "gfx942",
		Accesses: []ldsperf.Access{{Opcode: "ds_read_b32", Address: "4*row"}},
	})
	if fault, ok := errors.AsType[*ldsperf.Error](err); ok {
		fmt.Println(fault.Code, fault.Pointer)
	}
	// Output: bad_formula /accesses/0/address
}
