#!/usr/bin/env bash
# A Liar's Dice bot, for bash 3.2 and later. Edit choose().
#
# A turn gives your dice, each seat's number of dice (counts), the bid to beat, whether ones are
# wild, the legal verbs (can), and the lowest legal quantity for each face (min). The arena's
# protocol.md has the rest.
#
# With no arguments the bot plays on standard input and output. Given HOST PORT [NAME] [POOL]
# [MATCHES] it plays over TCP, with the secret in ARENA_SECRET if that is set.
# Without MATCHES it plays until Ctrl-C, and comes back when the server restarts.
set -f # Words from the server are never file patterns.
name=sample-bash

# Sets $move. Each key of the turn is a variable, such as turn_dice=1,3,3 and turn_bid=2x4.
choose() {
  local count low face=0 best=-9999 colons=${turn_history//[!:]/}
  if ! can bid; then # A sum round, the common-hand game, or no higher bid is left.
    move=RAISE
    if can liar && { ! can raise || ((${#colons} >= 3)); }; then move=LIAR; fi
    return
  fi

  dice=(${turn_dice//,/ })
  unseen=$((-${#dice[@]}))
  for count in ${turn_counts//,/ }; do unseen=$((unseen + count)); done

  if can liar; then
    set_margin "${turn_bid%x*}" "${turn_bid#*x}"
    if ((margin < -3)); then move=LIAR; return; fi
  fi
  for low in ${turn_min//,/ }; do
    face=$((face + 1))
    [[ $low == - ]] && continue
    set_margin "$low" "$face"
    if ((margin > best)); then best=$margin move="BID $low $face"; fi
  done
}

can() { [[ ,$turn_can, == *,$1,* ]]; }

# Sets $margin: how many more of face $2 we expect than the quantity $1, in sixths of a die.
set_margin() {
  local die held=0 wild=0
  [[ $turn_wild == yes && $2 != 1 ]] && wild=1
  for die in "${dice[@]}"; do held=$((held + (die == $2 || (wild && die == 1)))); done
  margin=$((6 * (held - $1) + unseen * (1 + wild)))
}

# Bash evaluates text that it does arithmetic on, so only plain pairs become variables.
pair='^([a-z_]+)=([A-Za-z0-9,:/_.@-]*)$'

# Answers each turn until the arena is done with us. With an argument, it says when it has joined.
play() {
  while read -r verb rest 2>/dev/null; do
    case $verb in
      TURN)
        for word in ${rest%% #*}; do
          [[ $word =~ $pair ]] && printf -v "turn_${BASH_REMATCH[1]}" %s "${BASH_REMATCH[2]}"
        done
        choose
        echo "$move id=$turn_id"
        ;;
      WELCOME) joined=yes; [[ $1 ]] && echo "$verb $rest" >&2 ;;
      ERROR) echo "$verb $rest" >&2 ;;
      BYE) echo "$verb $rest" >&2; [[ $rest == code=shutdown* ]] || joined=; break ;;
      DONE) joined=; break ;;
    esac
  done
}

joined= # The server has let us in, and has not sent us away.
if (($# == 0)); then
  printf 'HELLO %s\nPLAY\n' "$name"
  play
  exit 0
elif (($# == 1)); then
  echo 'arguments: HOST PORT [NAME] [POOL] [MATCHES]' >&2
  exit 1
fi
trap '' PIPE # Writing to a server that has gone must not end the bot.
while true; do
  if { exec <>"/dev/tcp/$1/$2" >&0; } 2>/dev/null; then
    echo "HELLO ${3:-$name}${ARENA_SECRET:+ secret=$ARENA_SECRET}"
    echo "PLAY $4${5:+ matches=$5}"
    play remote
  elif [[ ! $joined ]]; then
    echo "cannot connect to $1:$2" >&2
    exit 1
  fi
  [[ $5 || ! $joined ]] && exit 0
  echo 'the server is away; trying again' >&2
  sleep 2
done
