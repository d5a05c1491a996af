package kernelgraph

import (
	"cmp"
	"math"

	"ldsperf/internal/diag"
)

// mapper connects operations to the coordinates that they use.
type mapper struct {
	connections []connection
	byOperation [][]*connection // by the index of a control node that was read
	source      *value
}

type connection struct {
	operation, coordinate *element
	role                  role
	source                *value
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
	source, err := g.source.require("mapper", object)
	if err != nil {
		return nil, err
	}
	rows, err := source.require("connections", list)
	if err != nil {
		return nil, diag.At(err, "mapper")
	}
	type slot struct {
		operation *element
		role      role
	}
	m := &mapper{make([]connection, len(rows.items)), make([][]*connection, len(g.control.nodes)), source}
	taken := make(map[slot]bool)
	for i := range rows.items {
		c := &m.connections[i]
		if *c, err = g.readConnection(&rows.items[i]); err != nil {
			return nil, diag.At(err, "mapper", "connections", i)
		}
		if _, known := roleFields[c.role.form]; known && taken[slot{c.operation, c.role}] {
			return nil, diag.At(c.source.errorf("repeated_connection", "%v has this connection twice", c.operation), "mapper", "connections", i)
		}
		taken[slot{c.operation, c.role}] = true
		m.byOperation[c.operation.index] = append(m.byOperation[c.operation.index], c)
	}
	return m, nil
}

func (g *Graph) readConnection(row *value) (connection, error) {
	operation, operationErr := g.control.findNode(row, "control")
	coordinate, coordinateErr := g.coordinates.find(row, "coordinate") // which may be an edge, as it is for a ComputeIndex
	label, labelErr := row.require("connection", object)
	if err := cmp.Or(operationErr, coordinateErr, labelErr); err != nil {
		return connection{}, err
	}
	r, err := readRole(label)
	return connection{operation, coordinate, r, row}, diag.At(err, "connection")
}

func (h *hypergraph) findNode(row *value, key string) (*element, error) {
	e, err := h.find(row, key)
	if err == nil && e.isEdge {
		return nil, diag.At(row.errorf("dangling_tag", "%v is an edge, not an operation", e), key)
	}
	return e, err
}

func readRole(label *value) (r role, err error) {
	name := func(key string) string {
		_, missing := label.require(key, text)
		err = cmp.Or(err, missing)
		return label.textOf(key)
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
		r.number, err = label.integer(fields.number, math.MinInt32)
	}
	return r, err
}

func (m *mapper) write() value {
	rows := value{key: "connections", shape: list, items: make([]value, 0, len(m.connections))}
	for _, c := range m.connections {
		if c.operation.deleted || c.coordinate.deleted {
			continue
		}
		rows.items = append(rows.items, c.source.with(numberValue("coordinate", c.coordinate.tag)))
	}
	return m.source.with(rows)
}
