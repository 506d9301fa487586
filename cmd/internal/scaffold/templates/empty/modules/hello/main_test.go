package main

import (
	"testing"

	"github.com/hotbay-engine/hotbay/cmd/internal/scaffold/templates/empty/messages"
	"github.com/hotbay-engine/hotbay/engine/enginetest"
)

func TestAGreetingIsAnsweredAndCounted(t *testing.T) {
	ann := enginetest.Start(t, ".").Join("ann")
	if got := enginetest.Answer(ann, &messages.Greet{Words: "Hello"}); got.Text != "Hello to you too, ann" {
		t.Errorf("the answer is %q", got.Text)
	}
	if got := enginetest.Ask(ann, &messages.Greet{}); !got.RefusedAs(messages.RefusalNoWords) {
		t.Errorf("a greeting without words got %v", got)
	}
	if got := messages.PlayerOf(ann).Greetings(); got != 1 {
		t.Errorf("ann has greeted %d times", got)
	}
}
