package api

import "testing"

func TestABodysBufferFollowsWhatHasArrivedAndWastesLittle(t *testing.T) {
	for _, last := range []int{1, 16 << 10, freeBytes, freeBytes + 1, 339_000, 17 * mebibyte, maxBodyBytes + 1} {
		outgrown := 0
		for arrived := 0; arrived < last; {
			size := nextBodySize(arrived, last)
			if size <= arrived || size > min(last, max(4*arrived, 16<<10)) || arrived < freeBytes && size > freeBytes {
				t.Fatalf("after %d bytes of %d, the buffer has %d", arrived, last, size)
			}
			outgrown, arrived = outgrown+arrived, size
		}
		if outgrown > last/3+2*freeBytes {
			t.Errorf("a body of %d bytes leaves %d behind", last, outgrown)
		}
	}
}
