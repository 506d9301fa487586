package operator

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// maxExact is the largest integer that every JSON reader keeps exactly.
const maxExact = 1<<53 - 1

// shownValues makes attributes fit for JSON, with nothing lost. A name that is not UTF-8 is quoted.
func (api *API) shownValues(values map[string]any) map[string]any {
	shown := make(map[string]any, len(values))
	for name, v := range values {
		v = api.shownAttribute(name, v)
		if !utf8.ValidString(name) {
			name = strconv.Quote(name)
		}
		shown[name] = v
	}
	return shown
}

// shownAttribute is {"json": value} where the schema has more to say of a value, and else shownValue.
func (api *API) shownAttribute(path string, v any) any {
	name, _, _ := strings.Cut(path, "/")
	if a, typed := api.Catalog.Schemas().Attribute(name); typed {
		if shown := a.JSON(v); shown != nil {
			return map[string]json.RawMessage{"json": shown}
		}
	}
	return shownValue(v)
}

// parseAttribute reads a value by the schema, unless that lacks the attribute or a type is given.
func (api *API) parseAttribute(name, key string, raw json.RawMessage, typ string, old any) (abi.Value, error) {
	a, typed := api.Catalog.Schemas().Attribute(name)
	if !typed || typ != "" || raw == nil || string(raw) == "null" {
		return parseValue(raw, typ, old)
	}
	text := string(raw)
	_ = json.Unmarshal(raw, &text) // a string stands for its content
	v, err := a.Value(key, text)
	if err != nil {
		return v, badRequest("%v", err)
	}
	return v, nil
}

type waitingPosts struct {
	Count  int           `json:"count"`
	Oldest []waitingPost `json:"oldest" doc:"the first of them, each with the start of its payload"`
}

type waitingPost struct {
	saved.Post
	Name string          `json:"name,omitempty" doc:"of its message in the schema"`
	JSON json.RawMessage `json:"json,omitempty" doc:"the payload by the schema, if it decodes"`
}

func (api *API) shownPosts(posts saved.WaitingPosts) waitingPosts {
	shown := waitingPosts{Count: posts.Count}
	for _, post := range posts.Oldest {
		shown.Oldest = append(shown.Oldest, api.shownPost(post))
	}
	return shown
}

func (api *API) shownPost(post saved.Post) waitingPost {
	shown := waitingPost{Post: post}
	if m, typed := api.Catalog.Schemas().ByID(post.Message); typed {
		shown.Name, shown.JSON = m.Name, m.JSON(post.Payload)
	}
	return shown
}

// shownValue is v itself where JSON can hold it, and else {TYPE: text}.
func shownValue(v any) any {
	switch v := v.(type) {
	case int64:
		if v > maxExact || v < -maxExact {
			return map[string]string{"int": strconv.FormatInt(v, 10)}
		}
	case float64:
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return map[string]string{"float": fmt.Sprint(v)}
		}
	case string:
		if !utf8.ValidString(v) {
			return shownValue([]byte(v))
		}
	case []byte:
		return map[string]string{"base64": base64.StdEncoding.EncodeToString(v)}
	}
	return v
}

// typeOf names the type of an attribute's value, and is "" for none.
func typeOf(v any) string {
	switch v.(type) {
	case int64:
		return "int"
	case float64:
		return "float"
	case string:
		return "text"
	case []byte:
		return "bytes"
	}
	return ""
}

// groupedDigits is a number as people write it, such as 1,000 or 2,5. As text it would look right, and count as 0.
var groupedDigits = regexp.MustCompile(`^[-+]?(\d{1,3}([,.'_\pZ]\d{3})+([.,]\d+)?|\d+,\d+)$`)

// parseValue reads a JSON string or number as a value of the given type. Without one, an attribute
// keeps the type of its old value, so that a slip of the finger cannot turn gold into text.
func parseValue(raw json.RawMessage, typ string, old any) (abi.Value, error) {
	var text string
	var number json.Number
	switch {
	case len(raw) > 0 && raw[0] == '"' && json.Unmarshal(raw, &text) == nil:
	case json.Unmarshal(raw, &number) == nil && number != "":
		text = number.String()
	default:
		return abi.Value{}, badRequest("value: give a number or a string, or set delete")
	}
	digits := strings.TrimSpace(text)
	integer, notInteger := strconv.ParseInt(digits, 10, 64)
	float, notFloat := strconv.ParseFloat(digits, 64)
	finite := notFloat == nil && !math.IsNaN(float) && !math.IsInf(float, 0)
	remedy := ""
	switch {
	case typ != "":
	case old != nil:
		// Modules often keep JSON as bytes, and an operator writes it as text.
		typ, remedy = typeOf(old), ", as the attribute is now; to change that, give the type"
	case notInteger == nil:
		typ = "int"
	case finite:
		typ = "float"
	case groupedDigits.MatchString(digits):
		typ = "int"
	}
	if groupedDigits.MatchString(digits) {
		remedy = "; write it without separators, or give the type text"
	}
	switch typ {
	case "", "text":
		return abi.StringValue(text), nil
	case "bytes":
		return abi.BytesValue([]byte(text)), nil
	case "int":
		if notInteger != nil {
			return abi.Value{}, badRequest("value: %.64q is not a 64-bit integer%s", text, remedy)
		}
		return abi.IntValue(integer), nil
	case "float":
		if !finite {
			return abi.Value{}, badRequest("value: %.64q is not a finite number%s", text, remedy)
		}
		return abi.FloatValue(float), nil
	case "base64":
		data, err := base64.StdEncoding.DecodeString(text)
		if err != nil {
			return abi.Value{}, badRequest("value: %v", err)
		}
		return abi.BytesValue(data), nil
	}
	return abi.Value{}, badRequest("type: %.64q is none of int, float, text, bytes and base64", typ)
}

// brief is a value for the audit log.
func brief(v any) string {
	switch v.(type) {
	case nil:
		return "nothing"
	case string, []byte:
		return fmt.Sprintf("%.200q", v)
	}
	return fmt.Sprint(v)
}
