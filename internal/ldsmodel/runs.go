package ldsmodel

// These are busiest written out for each length of rocRoller's runs, which keeps every set in a register and takes half the time.
// Each takes the set that address 0 touches, and also returns the addresses ORed together.

func busiestOfFour(first bankSet, addresses *[4]int64) (ways int, allBits int64) {
	a, b, c, d := banksAt(first, addresses[0]), banksAt(first, addresses[1]), banksAt(first, addresses[2]), banksAt(first, addresses[3])
	twice, thrice, always := a&b|c&d|(a|b)&(c|d), a&b&(c|d)|c&d&(a|b), a&b&c&d
	return 1 + oneIfAny(twice) + oneIfAny(thrice) + oneIfAny(always), addresses[0] | addresses[1] | addresses[2] | addresses[3]
}

// countEight gives the binary digits of each bank's count.
func countEight(first bankSet, a *[8]int64) (ones, twos, fours, eights bankSet, allBits int64) {
	ones, carry1 := addThree(banksAt(first, a[0]), banksAt(first, a[1]), banksAt(first, a[2]))
	ones, carry2 := addThree(ones, banksAt(first, a[3]), banksAt(first, a[4]))
	ones, carry3 := addThree(ones, banksAt(first, a[5]), banksAt(first, a[6]))
	twos, fours = addThree(carry1, carry2, carry3)
	last := banksAt(first, a[7])
	carry := ones & last
	return ones ^ last, twos ^ carry, fours ^ twos&carry, fours & twos & carry, a[0] | a[1] | a[2] | a[3] | a[4] | a[5] | a[6] | a[7]
}

func busiestOfEight(first bankSet, addresses *[8]int64) (ways int, allBits int64) {
	ones, twos, fours, eights, allBits := countEight(first, addresses)
	ways, leaders := keepLeaders(0, ^bankSet(0), eights)
	ways, leaders = keepLeaders(ways, leaders, fours)
	ways, leaders = keepLeaders(ways, leaders, twos)
	ways, _ = keepLeaders(ways, leaders, ones)
	return ways, allBits
}

func busiestOfSixteen(first bankSet, addresses *[16]int64) (ways int, allBits int64) {
	ones, twos, fours, eights, lowBits := countEight(first, (*[8]int64)(addresses[:8]))
	otherOnes, otherTwos, otherFours, otherEights, highBits := countEight(first, (*[8]int64)(addresses[8:]))
	ones, carry := addThree(ones, otherOnes, 0)
	twos, carry = addThree(twos, otherTwos, carry)
	fours, carry = addThree(fours, otherFours, carry)
	eights, sixteens := addThree(eights, otherEights, carry)
	ways, leaders := keepLeaders(0, ^bankSet(0), sixteens)
	ways, leaders = keepLeaders(ways, leaders, eights)
	ways, leaders = keepLeaders(ways, leaders, fours)
	ways, leaders = keepLeaders(ways, leaders, twos)
	ways, _ = keepLeaders(ways, leaders, ones)
	return ways, lowBits | highBits
}
