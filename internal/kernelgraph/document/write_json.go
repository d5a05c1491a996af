package document

import "github.com/go-json-experiment/json/jsontext"

// WriteJSON writes a value as JSON. Numbers that JSON cannot spell, such as .inf, become strings.
func (v *Value) WriteJSON(enc *jsontext.Encoder) error {
	begin, end := jsontext.BeginArray, jsontext.EndArray
	switch {
	case v.Shape == Object:
		begin, end = jsontext.BeginObject, jsontext.EndObject
	case v.Shape == String, v.Shape == Number && !isJSONNumber(v.Text):
		return enc.WriteToken(jsontext.String(v.Text))
	case v.Shape != List:
		return enc.WriteValue(append(enc.AvailableBuffer(), v.Text...))
	}
	if err := enc.WriteToken(begin); err != nil {
		return err
	}
	for i := range v.Items {
		if v.Shape == Object {
			if err := enc.WriteToken(jsontext.String(v.Items[i].Key)); err != nil {
				return err
			}
		}
		if err := v.Items[i].WriteJSON(enc); err != nil {
			return err
		}
	}
	return enc.WriteToken(end)
}
