package cli

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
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
func withTritonLaunch(request ldsperf.AuditRequest, path string) (ldsperf.AuditRequest, error) {
	extension, record := filepath.Ext(path), sibling(path, ".json")
	if extension != ".amdgcn" && extension != ".hsaco" || !isRegular(record) {
		return request, nil
	}
	var launch tritonLaunch
	text, err := readText(record)
	if err == nil {
		err = json.Unmarshal(text, &launch, json.MatchCaseInsensitiveNames(true))
	}
	switch {
	case err != nil && isRegular(sibling(path, ".amdgcn")):
		return request, fmt.Errorf("the launch in %s cannot be read: %w", filepath.Base(record), withoutPath(err))
	case err != nil || launch.Warps == 0:
		return request, nil //nolint:nilerr // The file is some other tool's.
	}
	if warpSize := max(launch.WarpSize, launch.Target.WarpSize); request.Workgroup == (ldsperf.Shape{}) && warpSize > 0 {
		if most := ldsperf.Limits()["workgroup_size"]; launch.Warps < 0 || launch.Warps > most/warpSize {
			return request, fmt.Errorf("%s has %d warps of %d, and a workgroup may have %d work-items", filepath.Base(record), launch.Warps, warpSize, most)
		}
		request.Workgroup = ldsperf.Shape{launch.Warps * warpSize}
	}
	request.DynamicLDSBytes = cmp.Or(request.DynamicLDSBytes, launch.SharedBytes)
	return request, nil
}
