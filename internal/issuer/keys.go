package issuer

import (
	"crypto/rand"
	"crypto/rsa"
	"math/big"

	"github.com/go-jose/go-jose/v4"
)

// newKey makes a key for RS256, the one algorithm that every verifier accepts by default.
func newKey() jose.JSONWebKey {
	key := must(rsa.GenerateKey(rand.Reader, 2048))
	return jose.JSONWebKey{Key: key, KeyID: rand.Text(), Algorithm: string(jose.RS256), Use: "sig"}
}

// otherKey returns a key with the same id, whose signatures the first does not verify.
// It has the same primes and another exponent, since the search for primes is most of the issuer's time.
func otherKey(first jose.JSONWebKey) jose.JSONWebKey {
	model := first.Key.(*rsa.PrivateKey)
	one := big.NewInt(1)
	totient := new(big.Int).Mul(new(big.Int).Sub(model.Primes[0], one), new(big.Int).Sub(model.Primes[1], one))
	key := &rsa.PrivateKey{PublicKey: model.PublicKey, Primes: model.Primes}
	for key.D == nil {
		key.E += 2
		key.D = new(big.Int).ModInverse(big.NewInt(int64(key.E)), totient)
	}
	key.Precompute()
	first.Key = key
	return first
}
