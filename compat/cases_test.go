package compat

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"ldsperf/internal/testenv"
)

var bothModels = []string{"rocroller", "hardware"}

// cases collects the requests that the shared cases stand for.
type cases struct {
	dir      string
	requests []request
}

func sharedRequests(t *testing.T) []request {
	c := &cases{dir: testenv.Shared(t, "cases")}
	c.addAccesses()
	c.addTiles()
	c.addStreams()
	c.addFragments()
	c.addFiles()
	c.addGraphs()
	return c.requests
}

func (c *cases) read(name string) []byte { return must(os.ReadFile(filepath.Join(c.dir, name))) }

func (c *cases) list(names ...string) (all []object) {
	for _, name := range names {
		all = append(all, parse[[]object](c.read(name))...)
	}
	return all
}

func (c *cases) glob(pattern string) []string {
	return must(filepath.Glob(filepath.Join(c.dir, pattern)))
}

func (c *cases) addJSON(name, path string, body any) {
	c.requests = append(c.requests, request{name: name, path: path, accept: jsonType, body: must(json.Marshal(body))})
}

// add asks for the reply both as JSON and as text.
func (c *cases) add(name, path string, body any) {
	c.addJSON(name, path, body)
	c.requests = append(c.requests, request{name: name + " text", path: path, accept: "text/plain", body: must(json.Marshal(body))})
}

func pick(from any, keys ...string) object {
	picked := maps.Clone(from.(object))
	maps.DeleteFunc(picked, func(key string, _ any) bool { return !slices.Contains(keys, key) })
	return picked
}

func with(base any, more object) object {
	merged := maps.Clone(base.(object))
	maps.Copy(merged, more)
	return merged
}

func (c *cases) addAccesses() {
	for i, item := range c.list("conflicts.json", "measured.json") {
		access := pick(item, "opcode", "address", "addresses", "offset0", "offset1")
		for _, model := range bothModels {
			gpu := object{"arch": item["arch"], "model": model}
			c.add(fmt.Sprint("analyze ", i, " ", model), "/lds/analyze", with(gpu, object{"detail": true, "accesses": []object{access}}))
			c.add(fmt.Sprint("simulate ", i, " ", model), "/lds/simulate", with(gpu, object{"steps": []object{access, access, access, {"wait": 0}}}))
		}
	}
}

func (c *cases) addTiles() {
	for _, item := range c.list("layouts.json") {
		var accesses []object
		for _, access := range item["accesses"].([]any) {
			accesses = append(accesses, pick(access, "opcode", "row", "col"))
		}
		tile := with(pick(item, "arch", "rows", "cols", "element_bytes"), object{"accesses": accesses, "workgroup_size": len(accesses[0]["row"].([]any))})
		c.add(fmt.Sprint("optimize ", item["name"]), "/lds/optimize", tile)
		if address, _ := item["published_address"].(string); address != "" {
			c.add(fmt.Sprint("candidates ", item["name"]), "/lds/optimize", with(tile, object{"detail": true, "candidates": []object{{"id": 1, "address": address}}}))
		}
	}
	for _, name := range []string{"read2_merge", "narrower_writes"} {
		c.add("optimize "+name, "/lds/optimize", parse[object](c.read("sources/"+name+".json")))
	}
}

func (c *cases) addStreams() {
	for _, item := range c.list("schedule.json") {
		name := fmt.Sprint("schedule ", item["name"])
		c.add(name, "/schedule", item["request"])
		for _, model := range bothModels {
			for _, procedure := range []string{"search", "priority"} {
				c.addJSON(name+" "+model+" "+procedure, "/schedule", with(item["request"], object{"model": model, "procedure": procedure, "cost": "linear_weighted"}))
			}
		}
	}
}

func (c *cases) addFragments() {
	for _, item := range c.list("findings.json", "advice.json") {
		for _, key := range []string{"request", "control"} {
			if body, given := item[key].(object); given {
				c.add(fmt.Sprint("audit ", item["name"], " ", key), "/assembly/analyze", body)
			}
		}
	}
	for _, item := range c.list("waits.json") {
		c.add(fmt.Sprint("audit ", item["name"]), "/assembly/analyze", pick(item, "arch", "assembly"))
	}
	for _, item := range c.list("llvm.json") {
		for _, key := range []string{"before", "after"} {
			name, code := fmt.Sprint(item["name"], " ", key), object{"assembly": item[key]}
			c.add("audit "+name, "/assembly/analyze", with(item["options"], code))
			for _, model := range bothModels {
				c.addJSON("schedule "+name+" "+model, "/schedule", with(item["options"], object{"model": model, "streams": []object{code}}))
			}
		}
	}
}

func (c *cases) addFiles() {
	measuredOn := map[string]string{}
	for _, item := range c.list("timing/measured.json") {
		measuredOn[item["id"].(string)+".s"] = item["arch"].(string)
	}
	archInName := regexp.MustCompile(`gfx\w+`)
	for _, path := range slices.Concat(c.glob("compiled/*.s"), c.glob("real/*.*.*"), c.glob("timing/*.s")) {
		name := filepath.Base(path)
		query := "?arch=" + cmp.Or(archInName.FindString(name), measuredOn[name], "gfx942")
		if filepath.Base(filepath.Dir(path)) == "compiled" {
			query += "&detail=true"
		}
		for _, format := range []string{jsonType, "text/plain"} {
			c.requests = append(c.requests, request{name: "audit " + name + " " + format, path: "/assembly/analyze" + query, accept: format, body: must(os.ReadFile(path))})
		}
	}
}

func (c *cases) addGraphs() {
	const longestPacked = 60_000 // The larger graphs take seconds, and package kernelgraph holds them to rocRoller's results.
	for _, path := range c.glob("graphs/*.before.yaml.gz") {
		packed := must(os.ReadFile(path))
		if len(packed) >= longestPacked {
			continue
		}
		graph := must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(packed)))))
		for _, format := range []string{jsonType, "application/yaml", "text/vnd.graphviz"} {
			c.requests = append(c.requests, request{name: "graph " + filepath.Base(path) + " " + format, path: "/graph/deduplicate", accept: format, body: graph})
		}
	}
}
