// Package drills has only tests, which run the real program through what a studio must be ready for: changes under play, a faulty
// canary, a login service that is down, purchases across crashes, a deletion, and a move to PostgreSQL. .ci/postgres runs them.
package drills
