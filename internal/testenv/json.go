package testenv

import (
	"encoding/json"
	"errors"
	"fmt"
)

// HoldsJSON checks that one JSON text has all that another does. Lists must be as long, and null stands for absent.
func HoldsJSON(got, want string) error {
	var gotValue, wantValue any
	if err := errors.Join(json.Unmarshal([]byte(got), &gotValue), json.Unmarshal([]byte(want), &wantValue)); err != nil {
		return err
	}
	return holds(gotValue, wantValue, "")
}

func holds(got, want any, pointer string) (err error) {
	switch want := want.(type) {
	case map[string]any:
		if got, ok := got.(map[string]any); ok {
			for key := range want {
				err = errors.Join(err, holds(got[key], want[key], pointer+"/"+key))
			}
			return err
		}
	case []any:
		if got, ok := got.([]any); ok && len(got) == len(want) {
			for i := range want {
				err = errors.Join(err, holds(got[i], want[i], fmt.Sprint(pointer, "/", i)))
			}
			return err
		}
	default:
		if got == want {
			return nil
		}
	}
	return fmt.Errorf("%s: got %.300s, want %v", pointer, fmt.Sprint(got), want)
}
