package api

import "ldsperf/internal/kernelgraph"

const mediaGraphviz = "text/vnd.graphviz"

// The cost is that of the YAML library on text that is nearly all punctuation.
// kernelgraph.MaxValues, which is checked before parsing, stops its growth.
var deduplicateRoute = route{
	cost{fixed: mebibyte, perByte: 1024, most: 768 * mebibyte},
	[]string{mediaJSON, mediaYAML, mediaGraphviz},
	deduplicate,
}

func deduplicate(c *call) error {
	graph, err := kernelgraph.Read(c.ctx, c.body)
	if err != nil {
		return err
	}
	c.body, c.items = nil, graph.Elements()
	result, err := kernelgraph.Deduplicate(c.ctx, graph)
	if err != nil {
		return err
	}
	switch c.format {
	case mediaYAML:
		return result.Graph.WriteYAML(&c.reply)
	case mediaGraphviz:
		return result.WriteDOT(&c.reply)
	}
	return c.writeJSON(result)
}
