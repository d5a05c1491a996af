package target

import "strings"

// Chip is the size and speed of a product, which turn cycles into seconds.
type Chip struct {
	CUs       int // as AMD counts them: an RDNA workgroup processor is two
	Megahertz int // the peak clock, which a GPU under load may not hold
}

// chips are from AMD's product specifications. An MI250 is two devices, and its row is for one of them.
var chips = map[string]Chip{
	"MI25": {64, 1500}, "MI50": {60, 1725}, "MI60": {64, 1800}, "RadeonVII": {60, 1750},
	"MI100": {120, 1502}, "MI210": {104, 1700}, "MI250": {104, 1700}, "MI250X": {110, 1700},
	"MI300A": {228, 2100}, "MI300X": {304, 2100}, "MI308X": {80, 1420}, "MI325X": {304, 2100},
	"MI350X": {256, 2200}, "MI355X": {256, 2400},
	"RX5500XT": {22, 1845}, "RX5700": {36, 1725}, "RX5700XT": {40, 1905},
	"RX6600": {28, 2491}, "RX6600XT": {32, 2589}, "RX6700XT": {40, 2581},
	"RX6800": {60, 2105}, "RX6800XT": {72, 2250}, "RX6900XT": {80, 2250}, "W6800": {60, 2320}, "V620": {72, 2200},
	"RX7600": {32, 2655}, "RX7600XT": {32, 2755}, "RX7700XT": {54, 2544}, "RX7800XT": {60, 2430},
	"RX7900XT": {84, 2400}, "RX7900XTX": {96, 2500}, "W7800": {70, 2525}, "W7900": {96, 2495},
	"Radeon780M": {12, 2700}, "Radeon890M": {16, 2900}, "Radeon8060S": {40, 2900},
	"RX9060XT": {32, 3130}, "RX9070": {56, 2520}, "RX9070XT": {64, 2970}, "R9700": {64, 2920},
}

// ChipOf returns the chip of a product that Parse takes. A gfx name, or a series such as MI300, has none.
func ChipOf(text string) Chip {
	name, _, _ := strings.Cut(strings.TrimSpace(text), ":")
	key := lookupKey(name)
	return chipByKey[key]
}

var chipByKey = func() map[string]Chip {
	byKey := map[string]Chip{}
	for product, chip := range chips {
		byKey[lookupKey(product)] = chip
	}
	return byKey
}()

// Units is how many compute units the chip has, given how many SIMDs make one.
func (c Chip) Units(gpu ID, simds int) int {
	if gpu.Generation() == GFX9 {
		return c.CUs
	}
	const simdsPerCU = 2
	return c.CUs * simdsPerCU / simds
}
