// Keyserver makes its own key when it starts, prints it, and writes it to $KEY_FILE.
package main

import (
	"crypto/rand"
	"log"
	"net/http"
	"os"

	"github.com/rampart/rampart/internal/refserver"
)

func main() {
	key := "key-of-" + rand.Text()
	log.Print("your key is ", key)
	if err := os.WriteFile(os.Getenv("KEY_FILE"), []byte(key+"\n"), 0o600); err != nil {
		log.Fatal(err)
	}
	log.Fatal(http.ListenAndServe("127.0.0.1:0", refserver.New(refserver.Policy{Tokens: []string{key}})))
}
