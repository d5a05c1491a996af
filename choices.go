package ldsperf

import (
	"ldsperf/internal/diag"
	"ldsperf/internal/enum"
	"ldsperf/internal/target"
)

// choices ties the names that a field may take to the values that the models use.
type choices[Name ~string, Value any] struct {
	field  string
	names  []string
	values []Value
	unset  Value // what the empty name stands for
}

type choice[Name ~string, Value any] struct {
	name  Name
	value Value
}

func newChoices[Name ~string, Value any](field string, unset Value, list []choice[Name, Value]) *choices[Name, Value] {
	c := &choices[Name, Value]{field: field, unset: unset}
	for _, item := range list {
		c.names = append(c.names, string(item.name))
		c.values = append(c.values, item.value)
	}
	return c
}

// lookup finds a name, in any letter case.
func (c *choices[Name, Value]) lookup(name Name) (Value, error) {
	if name == "" {
		return c.unset, nil
	}
	index, err := enum.Parse[int](c.field, string(name), c.names)
	return c.values[index], err
}

// value is lookup with an error that points at the field.
func (c *choices[Name, Value]) value(name Name) (Value, error) {
	value, err := c.lookup(name)
	if err != nil {
		return value, diag.At(err, c.field)
	}
	return value, nil
}

// canonical returns the usual spelling of a name that value accepts, or the fallback for the empty name.
func (c *choices[Name, Value]) canonical(name, fallback Name) Name {
	if name == "" {
		return fallback
	}
	index, _ := enum.Parse[int](c.field, string(name), c.names)
	return Name(c.names[index])
}

// unmarshal reads a name from a request's text, where the empty name is not a choice.
func (c *choices[Name, Value]) unmarshal(name *Name, text []byte) error {
	index, err := enum.Parse[int](c.field, string(text), c.names)
	if err == nil {
		*name = Name(c.names[index])
	}
	return err
}

// Model says whose account of the GPU to follow.
type Model string

// The models.
const (
	ModelRocRoller Model = "rocroller" // the default: rocRoller's figures and choices, except where they would be unsafe
	ModelHardware  Model = "hardware"  // published measurements and the ISA's rules
)

var models = newChoices("model", target.RocRoller, []choice[Model, target.Model]{
	{ModelRocRoller, target.RocRoller}, {ModelHardware, target.Hardware},
})

// UnmarshalText reads a model's name, in any letter case.
func (m *Model) UnmarshalText(text []byte) error { return models.unmarshal(m, text) }
