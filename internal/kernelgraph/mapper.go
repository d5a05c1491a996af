package kernelgraph

import (
	"cmp"
	"math"

	"ldsperf/internal/diag"
	"ldsperf/internal/kernelgraph/document"
)

// mapper connects operations to the coordinates that they use.
type mapper struct {
	connections []connection
	byOperation [][]*connection // by the index of a control node that was read
	source      *document.Value
}

type connection struct {
	operation, coordinate *element
	role                  role
	source                *document.Value
}

// role says what a coordinate is to an operation. An operation has at most one coordinate in each.
type role struct {
	form, id, argument string
	number             int // subdimension or index
}

func typeRole(id string) role { return role{form: "TypeAndSubDimension", id: id} }

func argumentRole(argument string) role { return role{form: "NaryArgument", argument: argument} }

func tileArgumentRole(argument string) role {
	return role{form: "TypeAndNaryArgument", id: "MacroTile", argument: argument}
}

var (
	tileRole   = typeRole("MacroTile")
	ldsRole    = typeRole("LDS")
	unrollRole = typeRole("Unroll")
)

// roleFields are the fields that tell the roles of each known form apart.
var roleFields = map[string]struct {
	id, argument bool
	number       string
}{
	"TypeAndSubDimension": {id: true, number: "subdimension"},
	"TypeAndNaryArgument": {id: true, argument: true},
	"NaryArgument":        {argument: true},
	"ComputeIndex":        {argument: true, number: "index"},
	"none":                {},
}

// get returns an operation's coordinate in a role, or nil.
func (m *mapper) get(operation *element, r role) *element {
	for _, c := range m.byOperation[operation.index] {
		if c.role == r {
			return c.coordinate
		}
	}
	return nil
}

func (g *Graph) readMapper() (*mapper, error) {
	source, err := g.source.Require("mapper", document.Object)
	if err != nil {
		return nil, err
	}
	rows, err := source.Require("connections", document.List)
	if err != nil {
		return nil, diag.At(err, "mapper")
	}
	type slot struct {
		operation *element
		role      role
	}
	m := &mapper{connections: make([]connection, len(rows.Items)), byOperation: make([][]*connection, len(g.control.nodes)), source: source}
	taken := make(map[slot]bool)
	for i := range rows.Items {
		c := &m.connections[i]
		if *c, err = g.readConnection(&rows.Items[i]); err != nil {
			return nil, diag.At(err, "mapper", "connections", i)
		}
		if _, known := roleFields[c.role.form]; known && taken[slot{c.operation, c.role}] {
			return nil, diag.At(c.source.Errorf("repeated_connection", "%v has this connection twice", c.operation), "mapper", "connections", i)
		}
		taken[slot{c.operation, c.role}] = true
		m.byOperation[c.operation.index] = append(m.byOperation[c.operation.index], c)
	}
	return m, nil
}

func (g *Graph) readConnection(row *document.Value) (connection, error) {
	operation, operationErr := g.control.findNode(row, "control")
	coordinate, coordinateErr := g.coordinates.find(row, "coordinate") // which may be an edge, as it is for a ComputeIndex
	label, labelErr := row.Require("connection", document.Object)
	if err := cmp.Or(operationErr, coordinateErr, labelErr); err != nil {
		return connection{}, err
	}
	r, err := readRole(label)
	return connection{operation: operation, coordinate: coordinate, role: r, source: row}, diag.At(err, "connection")
}

func (h *hypergraph) findNode(row *document.Value, key string) (*element, error) {
	e, err := h.find(row, key)
	if err == nil && e.isEdge {
		return nil, diag.At(row.Errorf("dangling_tag", "%v is an edge, not an operation", e), key)
	}
	return e, err
}

func readRole(label *document.Value) (r role, err error) {
	name := func(key string) string {
		_, missing := label.Require(key, document.String)
		err = cmp.Or(err, missing)
		return label.TextOf(key)
	}
	r.form = name("type")
	fields := roleFields[r.form]
	if fields.id {
		r.id = name("id")
	}
	if fields.argument {
		r.argument = name("argument")
	}
	if fields.number != "" && err == nil {
		r.number, err = label.Integer(fields.number, math.MinInt32)
	}
	return r, err
}

func (m *mapper) write() document.Value {
	rows := document.Value{Key: "connections", Shape: document.List, Items: make([]document.Value, 0, len(m.connections))}
	for _, c := range m.connections {
		if c.operation.deleted || c.coordinate.deleted {
			continue
		}
		rows.Items = append(rows.Items, c.source.With(document.NewNumber("coordinate", c.coordinate.tag)))
	}
	return m.source.With(rows)
}
