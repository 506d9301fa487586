package game

// Monster is the behaviour that patrols, chases, attacks, goes home and helps its
// group. It fights with whatever combat gives an NPC of its type.
const Monster = "monster"

// Help is a monster's call to its group, with its enemy's entity ID in decimal digits.
const Help uint16 = 1600
