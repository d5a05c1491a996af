package target

import "ldsperf/internal/enum"

// Model says whose account of the GPU to follow.
type Model uint8

// The models.
const (
	RocRoller Model = iota // rocRoller's figures and choices, except where they would be unsafe
	Hardware               // published measurements and the ISA's rules
)

var modelNames = []string{"rocroller", "hardware"}

func (m Model) String() string { return modelNames[m] }

// MarshalText writes the model's name.
func (m Model) MarshalText() ([]byte, error) { return []byte(m.String()), nil }

// UnmarshalText reads a model's name.
func (m *Model) UnmarshalText(text []byte) (err error) {
	*m, err = enum.Parse[Model]("model", string(text), modelNames)
	return err
}
