package order

const (
	// pickupCodeAlphabet has 32 characters. It omits 0, O, 1 and I, which are easily confused.
	pickupCodeAlphabet = "23456789ABCDEFGHJKLMNPQRSTUVWXYZ"
	// pickupCodeMultiplier is odd, which permutes the codes, and large, which makes consecutive ones dissimilar.
	pickupCodeMultiplier = 648_055
)

// GetPickupCode returns the four characters that are called at the counter for an order. They are no secret, and
// two orders of one date share them only if their sequences differ by a multiple of 2^20.
func GetPickupCode(number Number) string {
	var code [4]byte
	value := number.Sequence() * pickupCodeMultiplier
	for i := range code {
		code[i] = pickupCodeAlphabet[value%32]
		value /= 32
	}
	return string(code[:])
}
