package target

import (
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]Target{
		"GFX90A":                           Of(GFX90A),
		"mi300x":                           Of(GFX942),
		"MI-355X":                          Of(GFX950),
		"RX 7900 XTX":                      Of(GFX1100),
		"gfx942:sramecc+:xnack-":           Of(GFX942),
		"amdgcn-amd-amdhsa--gfx90a:xnack+": {ID: GFX90A, WaveSize: 64, XNACK: true},
	} {
		if got, err := Parse(text); got != want || err != nil {
			t.Errorf("%s: got %#v, %v", text, got, err)
		}
	}
	for text, want := range map[string]string{"gfx999": "gfx950", "": "MI300X", "gfx942:xnack": "followed by"} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want a mention of %s", text, err, want)
		}
	}
}

func TestEveryTargetHasARow(t *testing.T) {
	for _, gpu := range All() {
		if parsed, err := Parse(gpu.String()); parsed != gpu || err != nil || gpu.LDSBytes() == 0 {
			t.Errorf("target %d has no complete row", gpu.ID)
		}
	}
}

func TestWaveSize(t *testing.T) {
	if gpu, err := Of(GFX1201).WithWaveSize(64); err != nil || gpu.Waves(65) != 2 {
		t.Errorf("got %#v, %v", gpu, err)
	}
	if _, err := Of(GFX942).WithWaveSize(32); err == nil {
		t.Error("gfx942 took wave32")
	}
}
