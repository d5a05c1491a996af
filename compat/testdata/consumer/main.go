// Command consumer stands for a caller in another module. It answers a route's
// request, from standard input, with only the library and encoding/json.
package main

import (
	"context"
	"encoding/json"
	"io"
	"log"
	"os"

	"ldsperf"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func answer[Request, Reply any](call func(context.Context, Request) (Reply, error)) {
	var request Request
	check(json.NewDecoder(os.Stdin).Decode(&request))
	show(call(context.Background(), request))
}

func show[Reply any](reply Reply, err error) {
	check(err)
	check(json.NewEncoder(os.Stdout).Encode(reply))
}

func readFile() []byte {
	text, err := io.ReadAll(os.Stdin)
	check(err)
	return text
}

func main() {
	switch os.Args[1] {
	case "/lds/analyze":
		answer(ldsperf.Analyze)
	case "/lds/simulate":
		answer(ldsperf.Simulate)
	case "/lds/optimize":
		answer(ldsperf.Optimize)
	case "/waitcount":
		answer(ldsperf.Waitcount)
	case "/schedule":
		answer(ldsperf.Schedule)
	case "/assembly/analyze":
		show(ldsperf.Audit(context.Background(), ldsperf.AuditRequest{Assembly: string(readFile())}))
	case "/assembly/fix":
		answer(ldsperf.Fix)
	case "/assembly/compare":
		answer(ldsperf.CompareFiles)
	case "/graph/deduplicate":
		show(ldsperf.Deduplicate(context.Background(), ldsperf.DeduplicateRequest{Graph: readFile()}))
	}
}
