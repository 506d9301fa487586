package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/hotbay-engine/hotbay/internal/schema"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/client"
)

// eventFields are an event's keys and values, in the order in which they are printed.
func eventFields(schemas schema.Set, e client.Event) []any {
	switch e.Kind {
	case client.Joined, client.Refreshed:
		return append([]any{"scene", e.Scene, "map", e.Map, "entity", e.Entity}, placeFields(e)...)
	case client.Message:
		return messageFields(schemas, e)
	case client.Latest:
		return append([]any{"entity", e.Entity}, messageFields(schemas, e)...)
	case client.Refused:
		fields := append(idFields(schemas, e.ID), "reason", e.Reason, "code", e.Refusal.String(), "number", e.Number)
		if e.GameCode != 0 {
			fields = append(fields, "game_code", e.GameCode)
		}
		return fields
	case client.Enter:
		kind := map[abi.EntityKind]string{abi.Player: "player", abi.NPC: "npc", abi.Object: "object"}[e.EntityKind]
		return append([]any{"entity", e.Entity, "kind", kind, "name", e.Name, "type", e.Type}, placeFields(e)...)
	case client.Leave:
		return []any{"entity", e.Entity}
	case client.Move:
		path := make([][]float64, len(e.Path))
		for i, p := range e.Path {
			path[i] = []float64{p.X, p.Y}
			if i < len(e.Legs) {
				path[i] = append(path[i], e.Legs[i].Height, float64(e.Legs[i].Link))
			}
		}
		fields := slices.Concat([]any{"entity", e.Entity}, placeFields(e), []any{"moving", e.Moving, "path", path})
		if e.Number != 0 {
			fields = append(fields, "number", e.Number)
		}
		return fields
	case client.Attribute:
		value := e.Value.Any()
		if f, ok := value.(float64); ok && (math.IsNaN(f) || math.IsInf(f, 0)) {
			value = fmt.Sprint(f) // JSON has no such number
		}
		if a, typed := schemas.Attribute(e.Name); typed && a.JSON(value) != nil {
			value = a.JSON(value)
		}
		return []any{"entity", e.Entity, "name", e.Name, "key", e.Key, "value", value}
	case client.Cell:
		return []any{"x", e.X, "y", e.Y, "blocked", e.Blocked}
	case client.Status:
		return []any{"status", e.Status.Status, "activity", e.Status.Activity, "code", e.Status.Code}
	case client.Travelling:
		return []any{"url", e.URL, "code", e.Code.String(), "reason", e.Reason}
	case client.Closed:
		return []any{"code", e.Code.String(), "reason", e.Reason}
	}
	return nil
}

func placeFields(e client.Event) []any {
	if e.Height != 0 {
		return []any{"x", e.X, "y", e.Y, "height", e.Height}
	}
	return []any{"x", e.X, "y", e.Y}
}

func idFields(schemas schema.Set, id uint16) []any {
	if m, typed := schemas.ByID(id); typed {
		return []any{"id", id, "message", m.Name}
	}
	return []any{"id", id}
}

func messageFields(schemas schema.Set, e client.Event) []any {
	fields := idFields(schemas, e.ID)
	if m, typed := schemas.ByID(e.ID); typed {
		if shown := m.JSON(e.Payload); shown != nil {
			fields = append(fields, "json", shown)
		}
	}
	fields = append(fields, "text", strings.ToValidUTF8(string(e.Payload), "\uFFFD"))
	if !utf8.Valid(e.Payload) {
		fields = append(fields, "base64", e.Payload)
	}
	return fields
}

func printEvent(cmd *cobra.Command, schemas schema.Set, e client.Event) error {
	var line bytes.Buffer
	fields := eventFields(schemas, e)
	if asJSON(cmd) {
		values := json.NewEncoder(&line)
		values.SetEscapeHTML(false)
		fmt.Fprintf(&line, `{"event":%q`, e.Kind)
		for i := 0; i < len(fields); i += 2 {
			fmt.Fprintf(&line, ",%q:", fields[i])
			if err := values.Encode(fields[i+1]); err != nil {
				return err
			}
			line.Truncate(line.Len() - 1)
		}
		line.WriteByte('}')
	} else {
		fmt.Fprintf(&line, "%-9s", e.Kind)
		for i := 0; i < len(fields); i += 2 {
			value, _ := json.Marshal(fields[i+1]) // eventFields gives only what JSON holds
			if text, ok := fields[i+1].(string); ok {
				value = []byte(strconv.QuoteToGraphic(text))
			}
			if v := string(value); v != `""` && v != "[]" {
				fmt.Fprintf(&line, " %s=%s", fields[i], plainText(v))
			}
			if fields[i] == "json" {
				break // the raw payload that follows is for programs
			}
		}
	}
	line.WriteByte('\n')
	_, err := cmd.OutOrStdout().Write(line.Bytes())
	return err
}

// plainText escapes what a terminal would obey in text that came from a server.
func plainText(text string) string {
	var plain strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) {
			plain.WriteRune(r)
		} else {
			plain.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return plain.String()
}
