package target

// The GPUs, and Count, how many there are. Replies list them in this order.
const (
	GFX908 ID = iota
	GFX90A
	GFX942
	GFX950
	GFX1012
	GFX1030
	GFX1100
	GFX1200
	GFX1201
	GFX1250
	Count = ID(len(gpus))
)

// gpu is all that sets one GPU apart from the others of its family.
type gpu struct {
	name   string
	family Family
	// opcodesOf names the GPU whose instructions this one has, where that is another.
	opcodesOf string
	version   [3]int // major, minor and stepping, as the assembler's symbols give them
	products  []string
}

// gpus has a row for each GPU. Only those that code or tests single out need a constant above.
var gpus = [...]gpu{
	{"gfx908", CDNA1, "", [3]int{9, 0, 8}, []string{"MI100"}},
	{"gfx90a", CDNA2, "", [3]int{9, 0, 10}, []string{"MI200", "MI210", "MI250", "MI250X"}},
	{"gfx942", CDNA3, "", [3]int{9, 4, 2}, []string{"MI300", "MI300A", "MI300X", "MI308X", "MI325X"}},
	{"gfx950", CDNA4, "", [3]int{9, 5, 0}, []string{"MI350", "MI350X", "MI355", "MI355X"}},
	{"gfx1012", RDNA1, "", [3]int{10, 1, 2}, []string{"RX5500", "RX5500XT"}},
	{"gfx1030", RDNA2, "", [3]int{10, 3, 0}, []string{"RX6800", "RX6800XT", "RX6900XT", "W6800", "V620"}},
	{"gfx1100", RDNA3, "", [3]int{11, 0, 0}, []string{"RX7900XT", "RX7900XTX", "W7800", "W7900"}},
	{"gfx1200", RDNA4, "", [3]int{12, 0, 0}, []string{"RX9060", "RX9060XT"}},
	{"gfx1201", RDNA4, "gfx1200", [3]int{12, 0, 1}, []string{"RX9070", "RX9070XT", "R9700"}},
	{"gfx1250", CDNA5, "", [3]int{12, 5, 0}, nil},

	{"gfx900", Vega, "", [3]int{9, 0, 0}, []string{"MI25", "Vega", "RXVega56", "RXVega64"}},
	{"gfx906", Vega, "", [3]int{9, 0, 6}, []string{"MI50", "MI60", "RadeonVII"}},
	{"gfx1010", RDNA1, "", [3]int{10, 1, 0}, []string{"RX5600XT", "RX5700", "RX5700XT"}},
	{"gfx1011", RDNA1, "gfx1012", [3]int{10, 1, 1}, []string{"V520"}},
	{"gfx1013", RDNA1, "", [3]int{10, 1, 3}, nil},
	{"gfx1031", RDNA2, "gfx1030", [3]int{10, 3, 1}, []string{"RX6700XT"}},
	{"gfx1032", RDNA2, "gfx1030", [3]int{10, 3, 2}, []string{"RX6600", "RX6600XT"}},
	{"gfx1033", RDNA2, "gfx1030", [3]int{10, 3, 3}, nil},
	{"gfx1034", RDNA2, "gfx1030", [3]int{10, 3, 4}, []string{"RX6400", "RX6500XT"}},
	{"gfx1035", RDNA2, "gfx1030", [3]int{10, 3, 5}, []string{"Radeon680M"}},
	{"gfx1036", RDNA2, "gfx1030", [3]int{10, 3, 6}, nil},
	{"gfx1101", RDNA3, "gfx1100", [3]int{11, 0, 1}, []string{"RX7700", "RX7700XT", "RX7800XT", "W7700", "V710"}},
	{"gfx1102", RDNA3, "gfx1100", [3]int{11, 0, 2}, []string{"RX7600", "RX7600XT"}},
	{"gfx1103", RDNA3, "gfx1100", [3]int{11, 0, 3}, []string{"Radeon780M"}},
	{"gfx1150", RDNA35, "", [3]int{11, 5, 0}, []string{"Radeon890M"}},
	{"gfx1151", RDNA35, "gfx1150", [3]int{11, 5, 1}, []string{"Radeon8060S"}},
	{"gfx1152", RDNA35, "gfx1150", [3]int{11, 5, 2}, []string{"Radeon860M"}},
	{"gfx1153", RDNA35, "gfx1150", [3]int{11, 5, 3}, nil},
	{"gfx1251", CDNA5, "", [3]int{12, 5, 1}, nil},

	// Code for a generic target runs on each GPU of a family, so it has only the instructions that they share.
	{"gfx9-generic", Vega, "", [3]int{9, 0, 0}, nil},
	{"gfx9-4-generic", CDNA3, "", [3]int{9, 4, 0}, nil},
	{"gfx10-1-generic", RDNA1, "gfx1010", [3]int{10, 1, 0}, nil},
	{"gfx10-3-generic", RDNA2, "gfx1030", [3]int{10, 3, 0}, nil},
	{"gfx11-generic", RDNA3, "gfx1100", [3]int{11, 0, 3}, nil},
	{"gfx12-generic", RDNA4, "gfx1200", [3]int{12, 0, 0}, nil},
}

// ownFeatures are those that a GPU has and the rest of its family lacks.
var ownFeatures = [Count]Feature{GFX1250: ModeWriteSetsBanks}
