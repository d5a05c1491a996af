package api

import (
	"bytes"
	"io"
	"mime"
	"mime/multipart"
	"net/http"

	"ldsperf"
	"ldsperf/internal/diag"
)

// formBoundary recognises the form that curl -F or a browser sends.
func formBoundary(request *http.Request) (boundary string, isForm bool) {
	mediaType, parameters, _ := mime.ParseMediaType(request.Header.Get("Content-Type")) // Any other body is the file or JSON.
	return parameters["boundary"], mediaType == "multipart/form-data"
}

// readForm takes one file from a form, and its other fields as options. The
// file is the part that has a file name, or is called file, assembly or binary.
func readForm(request fileRequest, setFile func([]byte), body []byte, boundary string) error {
	parts, hasFile := multipart.NewReader(bytes.NewReader(body), boundary), false
	given := map[string]bool{}
	for {
		part, err := parts.NextPart()
		if err == io.EOF { //nolint:errorlint // A form that is cut off gives an error that wraps this one.
			break
		}
		var content []byte
		if err == nil {
			content, err = io.ReadAll(part)
		}
		if err != nil {
			return malformed("the form cannot be read: %s", diag.Quote(err.Error()))
		}
		name := part.FormName()
		isFile := part.FileName() != "" || name == "file" || name == "assembly" || name == "binary"
		switch {
		case isFile && hasFile:
			err = &ldsperf.Error{Code: "bad_value", Detail: "the form has several files; send one at a time"}
		case isFile:
			hadMark := bytes.HasPrefix(content, []byte(byteOrderMark))
			content, err = asUTF8(content)
			setFile(withMark(content, hadMark))
			hasFile = true
		case given[name]:
			err = givenTwice(name)
		default:
			err, given[name] = request.SetOption(name, string(content)), true
		}
		if err != nil {
			return err
		}
	}
	if !hasFile {
		return &ldsperf.Error{Code: "required", Detail: "the form has no file; send one, as with curl -F file=@kernel.s"}
	}
	return nil
}
