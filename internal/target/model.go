package target

// Model says whose account of the GPU to follow.
type Model uint8

// The models.
const (
	RocRoller Model = iota // rocRoller's figures and choices, except where they would be unsafe
	Hardware               // published measurements and the ISA's rules
)

var modelNames = []string{"rocroller", "hardware"}

func (m Model) String() string { return modelNames[m] }
