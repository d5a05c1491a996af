package number

import "testing"

func TestPlain(t *testing.T) {
	for text, want := range map[string]string{
		"64.0": "64", "1e2": "100", "6.4E+1": "64", "6400e-2": "64", "-3.000": "-3", "-0.0": "0", "0e999999999999": "0",
		"0.05e2": "5", "9007199254740993.0": "9007199254740993",
	} {
		if got := Plain(text); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
	for _, text := range []string{"64", "64.5", "1e-1", "64.0000000000000000001", "1e21", "1e999999999999", "1e-999999999999", "0x1e", "1.", "e", ""} {
		if got := Plain(text); got != text {
			t.Errorf("%s became %s", text, got)
		}
	}
}
