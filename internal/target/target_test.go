package target

import (
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]Target{
		"GFX90A":                               Of(GFX90A),
		"amdgcn-amd-amdhsa-unknown-gfx942":     Of(GFX942),
		"amdgpu9.0a-amd-amdhsa-unknown-gfx90a": Of(GFX90A),
		"AMD Instinct MI250X":                  Of(GFX90A),
		"mi300x":                               Of(GFX942),
		"MI-355X":                              Of(GFX950),
		"RX 7900 XTX":                          Of(GFX1100),
		"gfx942:sramecc+:xnack-":               Of(GFX942),
		"amdgcn-amd-amdhsa--gfx90a:xnack+":     {ID: GFX90A, WaveSize: 64, XNACK: true},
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

func TestProductsNameTheirGPU(t *testing.T) {
	want := map[string]string{"Radeon VII": "gfx906", "Pro V520": "gfx1011", "RX 7800 XT": "gfx1101", "Radeon 8060S": "gfx1151", "890M": "gfx1150"}
	for _, gpu := range All() {
		for _, product := range gpu.Products() {
			want[product] = gpu.String()
		}
	}
	for product, name := range want {
		if got, err := Parse(product); got.String() != name || err != nil {
			t.Errorf("%s: got %v, %v; want %s", product, got, err, name)
		}
	}
}

func TestSiblingsShareAnInstructionSetWithinTheirFamily(t *testing.T) {
	for _, gpu := range All() {
		if owner, err := Parse(gpu.InstructionSet()); err != nil || owner.Family() != gpu.Family() || owner.InstructionSet() != owner.String() {
			t.Errorf("%s has the instructions of %q", gpu, gpu.InstructionSet())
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
