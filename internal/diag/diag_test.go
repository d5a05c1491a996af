package diag

import (
	"context"
	"errors"
	"strings"
	"testing"
)

func TestPlacesNestOutermostFirst(t *testing.T) {
	inner := Invalidf("bad", "want %d", 4)
	err := At(At(OnLine(OnLine(inner, 7), 9), "a/b", 3), "streams")
	if want := "/streams/a~1b/3: line 7: want 4"; err.Error() != want {
		t.Errorf("got %q, want %q", err, want)
	}
	if inner.Error() != "want 4" {
		t.Errorf("placing changed the original: %v", inner)
	}
}

func TestOtherErrorsPassThrough(t *testing.T) {
	if At(nil, "x") != nil || !errors.Is(At(OnLine(context.Canceled, 1), "x"), context.Canceled) {
		t.Error("At changed an error that is not about input")
	}
}

func TestQuoteEscapesAndShortens(t *testing.T) {
	if got := Quote("a\nb"); got != `"a\nb"` {
		t.Errorf("got %s", got)
	}
	if got, want := Quote(strings.Repeat("x", 500)), `"`+strings.Repeat("x", 80)+`"…`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
