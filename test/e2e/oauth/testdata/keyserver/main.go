// Keyserver makes its own key when it starts, prints it, and writes it to $KEY_FILE.
// It locks a caller out after $LOCK_AFTER failed logins.
package main

import (
	"crypto/rand"
	"log"
	"net/http"
	"os"
	"strconv"

	"github.com/rampart/rampart/internal/refserver"
)

func main() {
	key := "key-of-" + rand.Text()
	log.Print("your key is ", key)
	if err := os.WriteFile(os.Getenv("KEY_FILE"), []byte(key+"\n"), 0o600); err != nil {
		log.Fatal(err)
	}
	lockAfter, _ := strconv.Atoi(os.Getenv("LOCK_AFTER"))
	server := refserver.New(refserver.Policy{Tokens: []string{key}, LockAfter: lockAfter})
	log.Fatal(http.ListenAndServe("127.0.0.1:0", server))
}
