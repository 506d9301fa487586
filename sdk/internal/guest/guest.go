// Package guest is a module's end of the two transports: the WASM import and
// export, and the socket of a go-plugin process. It moves bytes and knows
// nothing of handlers.
package guest

// A Handler answers one call. The input stays valid for the whole call, across
// exchanges. It returns the call's last records, which get no reply. It need
// not recover: a panic becomes the call's fault.
type Handler func(input []byte) (last []byte)

// keptBytes is the largest buffer that a copy keeps from one call to the next.
const keptBytes = 128 << 10

var newCopy func(*Conn) Handler

// Register says how to make a copy of the module. Call it from an init function.
func Register(f func(*Conn) Handler) { newCopy = f }

const unregistered = "no module is registered: call sdk.Register from an init function"

// resize returns a buffer of n bytes whose content is undefined. Its room comes in steps, so that the length
// of a scene's name does not shift all of a set-up's memory, which copies can share only where it is equal.
func resize(buf []byte, n int) []byte {
	if n > cap(buf) {
		const step = 4096
		return make([]byte, n, (n/step+1)*step)
	}
	return buf[:n]
}

func trim(buf []byte) []byte {
	if cap(buf) > keptBytes {
		return nil
	}
	return buf
}
