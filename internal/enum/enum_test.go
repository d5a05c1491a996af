package enum

import "testing"

func TestParse(t *testing.T) {
	names := []string{"sequential", "round_robin"}
	for _, text := range []string{"round_robin", "RoundRobin", "ROUND-ROBIN"} {
		if got, err := Parse[int]("procedure", text, names); got != 1 || err != nil {
			t.Errorf("%s: got %d, %v", text, got, err)
		}
	}
	_, err := Parse[int]("procedure", "round robin", names)
	if want := `unknown procedure "round robin"; use one of sequential, round_robin`; err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}
