# Bash completion for pg_bulkfill.  The options come from its --help.
# shellcheck shell=bash

_pg_bulkfill() {
	local word=${COMP_WORDS[COMP_CWORD]} option=${COMP_WORDS[COMP_CWORD - 1]} choices

	# Bash makes three words of --option=value.
	if [[ $word == = ]]; then
		word=''
	elif [[ $option == = ]]; then
		option=${COMP_WORDS[COMP_CWORD - 2]}
	elif [[ $option == --compress || $option == --header ]]; then
		option=''
	fi

	case $option in
	-F | --format) choices='csv text binary jsonl parquet' ;;
	--method) choices='auto direct copy parallel-copy' ;;
	--lock) choices='auto shared exclusive' ;;
	--on-conflict) choices='error skip update' ;;
	--on-orphan) choices='error skip' ;;
	--wal | --compress) choices='auto on off' ;;
	--wal-compression) choices='lz4 zstd off' ;;
	--datestyle) choices='DMY MDY YMD' ;;
	--header) choices='match' ;;
	*)
		[[ $word == -* ]] || return 0
		choices=$("$1" --help | grep -oE -- '--[a-z][a-z-]+=?' | sort -u)
		;;
	esac
	mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
	[[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace 2>/dev/null || true
}

complete -o default -F _pg_bulkfill pg_bulkfill
