package target

import (
	"regexp"
	"strings"

	"ldsperf/internal/diag"
)

var (
	separators = strings.NewReplacer(" ", "", "_", "", "-", "")
	brands     = regexp.MustCompile(`^(amd)?(radeon)?(instinct|aipro|pro)?`)
	// Compilers after LLVM 22 name the environment, and some the GPU's version too: amdgpu9.0a-amd-amdhsa-unknown-gfx90a.
	triple = regexp.MustCompile(`^amdg(cn|pu)[\w.]*-amd-amdhsa-(unknown)?-`)
)

// lookupKey is the same for all the ways of writing one name.
func lookupKey(name string) string {
	return brands.ReplaceAllString(separators.Replace(strings.ToLower(name)), "")
}

var idByName = func() map[string]ID {
	ids := map[string]ID{}
	for id := range Count {
		ids[id.String()], ids[lookupKey(id.String())] = id, id
		for _, product := range id.Products() {
			ids[lookupKey(product)] = id
		}
	}
	return ids
}()

// Parse reads a gfx name, a product name or a target id such as "gfx942:sramecc+:xnack-",
// with or without its triple, in any case.
func Parse(text string) (Target, error) {
	if id, isPlain := idByName[text]; isPlain { // as it is in nearly every request
		return Of(id), nil
	}
	spelling := triple.ReplaceAllString(strings.ToLower(strings.TrimSpace(text)), "")
	name, features, hasFeatures := strings.Cut(spelling, ":")
	id, ok := idByName[lookupKey(name)]
	if !ok {
		return Target{}, diag.Invalidf("unknown_arch", "unknown target %s; use one of %v, or a product such as MI300X", diag.Quote(text), All())
	}
	t := Of(id)
	if !hasFeatures {
		return t, nil
	}
	for feature := range strings.SplitSeq(features, ":") {
		switch feature {
		case "xnack+":
			t.XNACK = true
		case "xnack-", "sramecc+", "sramecc-":
		default:
			return Target{}, diag.Invalidf("unknown_arch", "unknown target feature %s; use sramecc or xnack, followed by + or -", diag.Quote(feature))
		}
	}
	return t, nil
}
