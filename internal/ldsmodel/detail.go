package ldsmodel

import (
	"math/bits"

	"ldsperf/internal/target"
)

// Group is work-items that the LDS serves together.
type Group struct {
	Wave             int
	Pass             int     // 1 for the second address of a two-address opcode
	Lanes            []int   // the active ones, numbered through the workgroup
	Addresses        []int64 // of each lane, offsets included
	Banks            [][]int // that each lane touches
	Cycles           int
	ContendedBanks   []int // those with the most requests
	ConflictingBanks []int // those with more than one
}

// BankUse is how many work-items touch a bank.
type BankUse struct {
	Bank       int
	WorkItems  int
	Imbalanced bool
}

// explain replays an access that the model has accepted.
func explain(gpu target.Target, model target.Model, a Access) ([]Group, []BankUse) {
	var served []group
	observe := func(g group) { served = append(served, g) }
	var banks int
	if model == target.Hardware {
		banks = PhasesOf(gpu, a.Opcode).Banks
		hardwareCost(gpu, a, observe)
	} else {
		banks = rocRollerRuns(gpu.ID, a.Opcode).banks
		rocRollerGroups(gpu.ID, a, observe)
	}

	groups := make([]Group, len(served))
	touched := make([]bankSet, len(a.Addresses))
	for i, g := range served {
		groups[i] = g.describe(gpu, banks)
		for _, lane := range g.lanes {
			item := g.firstWorkItem + int(lane)
			if item >= len(a.Addresses) || model == target.Hardware && uint64(a.Addresses[item]) >= addressEnd(gpu, a.Opcode, a.Offsets[g.pass]) {
				continue
			}
			address := a.Addresses[item] + a.Offsets[g.pass]
			dwords := (int(address%bankBytes) + a.Opcode.Bytes + bankBytes - 1) / bankBytes
			set := banksAt(firstBanks(dwords, banks), address)
			touched[item] |= set
			groups[i].Lanes = append(groups[i].Lanes, item)
			groups[i].Addresses = append(groups[i].Addresses, address)
			groups[i].Banks = append(groups[i].Banks, listBanks(set, banks))
		}
	}

	workItems := make([]int, banks)
	for _, set := range touched {
		for _, bank := range listBanks(set, banks) {
			workItems[bank]++
		}
	}
	return groups, BankUses(workItems)
}

func (g group) describe(gpu target.Target, banks int) Group {
	described := Group{Wave: g.firstWorkItem / gpu.WaveSize, Pass: g.pass, Cycles: g.ways}
	var once, twice bankSet
	for _, request := range g.requests {
		once, twice = once|request, twice|once&request
	}
	// On the slow path, requests for one bank do not contend.
	if ways, leaders := busiest(g.requests); ways == g.ways {
		described.ContendedBanks, described.ConflictingBanks = listBanks(leaders, banks), listBanks(twice, banks)
	}
	return described
}

func listBanks(set bankSet, banks int) []int {
	set &= 1<<banks - 1
	list := make([]int, 0, bits.OnesCount64(set))
	for ; set != 0; set &= set - 1 {
		list = append(list, bits.TrailingZeros64(set))
	}
	return list
}

// BankUses marks the banks that have more than twice their even share of the work-items.
func BankUses(workItems []int) []BankUse {
	total := 0
	for _, n := range workItems {
		total += n
	}
	share := (total + len(workItems) - 1) / len(workItems)
	uses := make([]BankUse, len(workItems))
	for bank, n := range workItems {
		uses[bank] = BankUse{Bank: bank, WorkItems: n, Imbalanced: n > 2*share}
	}
	return uses
}
