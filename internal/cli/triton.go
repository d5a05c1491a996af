package cli

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"ldsperf"
)

// Triton's cache has a folder for each compiled kernel, with NAME.amdgcn, NAME.hsaco and NAME.json in it.

func sibling(path, extension string) string {
	return strings.TrimSuffix(path, filepath.Ext(path)) + extension
}

func isRegular(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// hasTritonAssembly reports whether a code object lies beside the assembly that Triton built it from.
func hasTritonAssembly(path string) bool {
	return filepath.Ext(path) == ".hsaco" && isRegular(sibling(path, ".amdgcn")) && isRegular(sibling(path, ".json"))
}

// tritonLaunch is what Triton records of a kernel's launch.
type tritonLaunch struct {
	Warps       int  `json:"num_warps"`
	SharedBytes *int `json:"shared"`
	Target      struct {
		WarpSize int `json:"warp_size"`
	} `json:"target"`
	WarpSize int `json:"warp_size"`
}

// withTritonLaunch fills the options that the flags left open from the .json beside a kernel, if that is Triton's.
// It also returns a warning for each flag that contradicts the file.
func withTritonLaunch(request ldsperf.AuditRequest, path string) (_ ldsperf.AuditRequest, overrides []ldsperf.Warning, _ error) {
	extension, record := filepath.Ext(path), sibling(path, ".json")
	if extension != ".amdgcn" && extension != ".hsaco" || !isRegular(record) {
		return request, nil, nil
	}
	var launch tritonLaunch
	text, err := readText(record)
	if err == nil {
		err = json.Unmarshal(text, &launch, json.MatchCaseInsensitiveNames(true))
	}
	switch {
	case err != nil && isRegular(sibling(path, ".amdgcn")):
		return request, nil, fmt.Errorf("the launch in %s cannot be read: %w", filepath.Base(record), withoutPath(err))
	case err != nil || launch.Warps == 0:
		return request, nil, nil //nolint:nilerr // The file is some other tool's.
	}
	name := filepath.Base(record)
	if warpSize := max(launch.WarpSize, launch.Target.WarpSize); warpSize > 0 {
		most, given := ldsperf.Limits()["workgroup_size"], request.Workgroup
		switch {
		case given != ldsperf.Shape{}:
			if given[0] != launch.Warps*warpSize || given[1] > 1 || given[2] > 1 {
				message := fmt.Sprintf("--workgroup contradicts %s, which launches %d warps of %d along x", name, launch.Warps, warpSize)
				overrides = append(overrides, ldsperf.Warning{Code: "workgroup_overridden", Message: message})
			}
		case launch.Warps < 0 || launch.Warps > most/warpSize:
			return request, nil, fmt.Errorf("%s has %d warps of %d, and a workgroup may have %d work-items", name, launch.Warps, warpSize, most)
		default:
			request.Workgroup = ldsperf.Shape{launch.Warps * warpSize}
		}
	}
	if given, recorded := request.DynamicLDSBytes, launch.SharedBytes; given != nil && recorded != nil && *given != *recorded {
		message := fmt.Sprintf("--dynamic-lds-bytes %d contradicts %s, which launches with %d", *given, name, *recorded)
		overrides = append(overrides, ldsperf.Warning{Code: "dynamic_lds_overridden", Message: message})
	}
	request.DynamicLDSBytes = cmp.Or(request.DynamicLDSBytes, launch.SharedBytes)
	return request, overrides, nil
}

// reportOverrides gives a kernel a finding for each override, unless the library saw the same from the code alone.
func reportOverrides(k *ldsperf.Kernel, overrides []ldsperf.Warning) {
	const fingerprintBytes = 8 // as the library's have
	for _, override := range overrides {
		if slices.ContainsFunc(k.Findings, func(f ldsperf.Finding) bool { return f.Code == override.Code }) {
			continue
		}
		sum := sha256.Sum256(fmt.Appendln(nil, k.Name, k.Arch, override.Code))
		afterErrors := 0
		for afterErrors < len(k.Findings) && k.Findings[afterErrors].Severity == ldsperf.SeverityError {
			afterErrors++
		}
		k.Findings = slices.Insert(k.Findings, afterErrors, ldsperf.Finding{
			Rule: ldsperf.RuleIncomplete, Severity: ldsperf.SeverityWarning, Code: override.Code, Message: override.Message,
			Fingerprint: hex.EncodeToString(sum[:fingerprintBytes]),
		})
		k.Warnings = append(k.Warnings, override)
	}
}
