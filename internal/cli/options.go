package cli

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"ldsperf"
)

// optionFlags has a flag for each option of a request. The flags are made
// from the request's type, so an option that the library gains is a flag at once.
type optionFlags struct {
	names  []string      // as JSON has them
	values reflect.Value // a structure for kong, with a field for each name
}

// optionHelp has the placeholder and the help of each option.
var optionHelp = map[string][2]string{
	"arch":                   {"GPU", "The target, such as gfx942 or MI300X."},
	"wave_size":              {"N", "32 or 64, in place of the default."},
	"workgroup":              {"XxYxZ", "The workgroup that is launched, such as 256 or 128x2."},
	"workgroup_size":         {"N", "The work-items of a workgroup. One wave by default."},
	"kernel":                 {"GLOB", "Only the kernels whose names match, mangled or not."},
	"dynamic_lds_bytes":      {"N", "The LDS that is given at launch."},
	"trips":                  {"LABEL=N", "The iterations of a loop that the code does not settle. May be repeated."},
	"memory_latency_cycles":  {"N", "How long an access to memory takes."},
	"detail":                 {"", "Add each address or bank to the JSON."},
	"activity":               {"", "Add to the JSON what the waves of one SIMD do over time."},
	"layouts":                {"", "Find the buffers in the LDS, and layouts that lessen their conflicts."},
	"model":                  {"MODEL", "rocroller or hardware."},
	"on_error":               {"SCOPE", "Whether a bad access fails the request or only its own result."},
	"rows":                   {"N", "The rows of the tile."},
	"cols":                   {"N", "The columns of the tile."},
	"element_bytes":          {"N", "The size of an element."},
	"definitions":            {"TEXT", "The lines of Triton's IR that name layouts, such as #mma = …."},
	"kinds":                  {"KIND", "The kinds of layout to search. May be repeated."},
	"max_extra_bytes":        {"N", "The most LDS that padding may add."},
	"top":                    {"N", "How many layouts to list."},
	"direct_load_bytes":      {"N", "The bytes for each lane of the loads that fill the tile directly."},
	"memory_bytes_per_cycle": {"N", "A compute unit's share of memory bandwidth."},
	"workgroups_per_cu":      {"N", "The workgroups on a compute unit, in place of the occupancy."},
	"grid":                   {"N", "The workgroups that are launched. With a product as --arch, it gives seconds."},
	"procedure":              {"NAME", "How to order the instructions, such as search."},
	"cost":                   {"NAME", "The cost function of rocRoller's procedures."},
	"ds_observer":            {"NAME", "rocRoller's model of the LDS queue."},
	"seed":                   {"N", "The seed of the random procedure."},
	"effort":                 {"N", "How long to search, from 1 to 10."},
	"fixes":                  {"KIND", "Any of safety (the default), waits and schedule, with commas between them."},
	"rename":                 {"", "Let schedule use registers that cost no occupancy."},
	"explicit_waits":         {"NAME", "What to do with the waits that the streams have."},
	"strict_locks":           {"", "Require the locks that rocRoller does."},
	"allow_shared_registers": {"", "Skip the check that the streams are independent."},
	"annotate":               {"", "Add comments to the assembly."},
}

func flagName(option string) string { return "--" + strings.ReplaceAll(option, "_", "-") }

// newOptionFlags makes flags for a request's fields, but for those that are excepted and for lists of structures.
func newOptionFlags[Request any](except ...string) *optionFlags {
	o := &optionFlags{}
	var fields []reflect.StructField
	for _, field := range reflect.VisibleFields(reflect.TypeFor[Request]()) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		kind := field.Type.Kind()
		if name == "" || name == "-" || slices.Contains(except, name) || kind == reflect.Slice && field.Type.Elem().Kind() != reflect.String {
			continue
		}
		flagType := reflect.TypeFor[*string]()
		switch kind {
		case reflect.Bool:
			flagType = reflect.TypeFor[*bool]()
		case reflect.Map, reflect.Slice:
			flagType = reflect.TypeFor[[]string]()
		}
		help := optionHelp[name]
		tag := fmt.Sprintf(`name:%q placeholder:%q help:%q group:"Options of the analysis:" isText:"%t"`,
			flagName(name)[2:], help[0], cmp.Or(help[1], "As openapi.yaml describes it."), kind == reflect.String)
		o.names, fields = append(o.names, name), append(fields, reflect.StructField{Name: field.Name, Type: flagType, Tag: reflect.StructTag(tag)})
	}
	o.values = reflect.New(reflect.StructOf(fields))
	return o
}

// givenOption is an option whose flag was given.
type givenOption struct {
	name   string
	value  any  // a bool, a string or a list of strings
	isText bool // the request's field is a string, and not a number
}

func (o *optionFlags) given() (options []givenOption) {
	flags := o.values.Elem()
	for i, name := range o.names {
		if value := flags.Field(i); !value.IsNil() {
			isText := flags.Type().Field(i).Tag.Get("isText") == "true"
			options = append(options, givenOption{name: name, value: reflect.Indirect(value).Interface(), isText: isText})
		}
	}
	return options
}

// explain words a fault for the command line. Where it is in an option, the flag stands in place of the field.
func (o *optionFlags) explain(ctx context.Context, fault *ldsperf.Error) string {
	detail := strings.ReplaceAll(fault.DetailFor(ctx), "set workgroup_size", "set --workgroup-size")
	field, _, _ := strings.Cut(strings.TrimPrefix(fault.Pointer, "/"), "/")
	flag := flagName(field)
	switch {
	case strings.HasPrefix(field, "kernargs"):
		flag = "--kernarg"
	case field == "":
		return detail
	case !slices.Contains(o.names, field):
		return fault.Pointer + ": " + detail
	}
	if rest, isSubject := strings.CutPrefix(detail, field+" "); isSubject {
		return flag + " " + rest
	}
	return flag + ": " + detail
}
