package ldsperf_test

import (
	"fmt"
	"strings"
	"testing"

	"ldsperf"
)

func TestATensorLoadFillsWhatItsDescriptorSays(t *testing.T) {
	const (
		dwords, padded, signals = 2 << 16, 1<<20 | 4<<22 | 3<<25, 1 << 18 // a pad of 16 bytes after each 128
		start, tile             = 4096, 32 * 8 * 4
	)
	for _, c := range []struct {
		count, flags, address int
		want                  string
	}{
		{1, dwords, start, "missing"},
		{1, dwords, start - 4, ""},
		{1, dwords, start + tile/2, "missing"},
		{1, dwords, start + tile - 4, "missing"},
		{1, dwords, start + tile, ""},
		{1, dwords | padded, start + tile + 7*16 - 4, "missing"},
		{1, dwords | padded, start + tile + 7*16, ""},
		{0, dwords, start, ""},
		{1, dwords | signals, start, "suspect"},
	} {
		// The low half of s15 is part of the tensor's size, which does not matter and is not known here.
		assembly := fmt.Sprintf("s_mov_b32 s8, %d\ns_mov_b32 s9, %d\ns_mov_b32 s12, %d\ns_pack_ll_b32_b16 s15, s40, 32\ns_mov_b32 s16, 8\n"+
			"v_mov_b32 v1, %d\ntensor_load_to_lds s[8:11], s[12:19]\nds_load_b32 v2, v1\ns_endpgm\n", c.count, start, c.flags, c.address)
		reply, err := ldsperf.Audit(t.Context(), ldsperf.AuditRequest{Arch: "gfx1250", Assembly: assembly})
		if err != nil {
			t.Fatal(err)
		}
		got := ""
		for _, wait := range reply.Kernels[0].Waits {
			got += string(wait.Kind)
		}
		if got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestAnEditEndsTheClauseThatItWouldEnter(t *testing.T) {
	const read, free, dependent = "ds_load_b32 v9, v0\n", "global_load_b32 v1, v0, s[0:1]\n", "global_load_b32 v3, v9, s[0:1]\n"
	for members, want := range map[string]string{free + free + dependent: "s_clause 0x1", dependent + free + free: "s_nop 0"} {
		reply, err := ldsperf.Audit(t.Context(), ldsperf.AuditRequest{Arch: "gfx1100", Assembly: read + "s_clause 0x2\n" + members})
		if err != nil {
			t.Fatal(err)
		}
		var edits []string
		for _, f := range reply.Kernels[0].Findings {
			for _, edit := range f.Edits {
				edits = append(edits, fmt.Sprint(edit.Action, " ", edit.Text))
			}
		}
		if got := strings.Join(edits, "|"); got != "insert_before s_waitcnt lgkmcnt(0)|replace "+want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
