package api

import (
	"ldsperf/internal/diag"
	"ldsperf/internal/target"
)

// gpuFields are how every request names its GPU.
type gpuFields struct {
	Arch     string `json:"arch" validate:"required"`
	WaveSize *int   `json:"wave_size"`
}

func (f gpuFields) target() (target.Target, error) {
	gpu, err := target.Parse(f.Arch)
	if err != nil {
		return gpu, diag.At(err, "arch")
	}
	if f.WaveSize != nil {
		if gpu, err = gpu.WithWaveSize(*f.WaveSize); err != nil {
			return gpu, diag.At(err, "wave_size")
		}
	}
	return gpu, nil
}

// workgroupFields name the GPU and the work-items that run on it.
type workgroupFields struct {
	gpuFields
	WorkgroupSize *int `json:"workgroup_size" validate:"omitnil,min=1,max=1024"`
}

// workgroup is the work-items that a request's formulas and lists describe.
type workgroup struct {
	gpu       target.Target
	size      int
	anyLength bool // a list may stand for a workgroup of its own length
}

func (f workgroupFields) workgroup() (workgroup, error) {
	gpu, err := f.target()
	return workgroup{gpu: gpu, size: valueOr(f.WorkgroupSize, gpu.WaveSize)}, err
}

func valueOr[T any](given *T, fallback T) T {
	if given != nil {
		return *given
	}
	return fallback
}
