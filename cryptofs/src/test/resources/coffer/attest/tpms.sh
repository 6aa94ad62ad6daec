# shellcheck shell=bash
# Simulated TPMs, and the makers who vouch for them. Each is a folder under the current one.

# A maker with root.pem, and under that issuer.pem, which signs for its chips.
maker() (
  mkdir "$1"
  cd "$1" || exit
  certify() {
    openssl req -x509 -days 30 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc \
      -keyout "$2.key" -out "$2.pem" -subj "/CN=$1 $2" -addext keyUsage=keyCertSign "${@:3}" 2>>log
  }
  certify "$1" root
  certify "$1" issuer -CA root.pem -CAkey root.key
  cat root.pem issuer.pem >roots.pem
  printf '%s\n' "statedir = $PWD" "signingkey = $PWD/issuer.key" "issuercert = $PWD/issuer.pem" \
    "certserial = $PWD/serial" >localca.conf
  printf '%s\n' '--platform-manufacturer Test' '--platform-version 1' '--platform-model Test' >options
  printf '%s\n' "create_certs_tool = $(command -v swtpm_localca)" \
    "create_certs_tool_config = $PWD/localca.conf" "create_certs_tool_options = $PWD/options" >setup.conf
)

# The chip $1 by the maker $2, with certificates for an RSA and a P-384 endorsement key.
manufacture() {
  mkdir "$1"
  swtpm_setup --tpm2 --tpmstate "$PWD/$1" --config "$PWD/$2/setup.conf" --create-ek-cert \
    --pcr-banks sha256 >&2
}

# Runs until it is killed. Its TCTI is swtpm:path=$PWD/$1/socket.
power_on() {
  cd "$1" || exit
  exec swtpm socket --tpm2 --tpmstate dir=. --flags not-need-init,startup-clear \
    --server type=unixio,path=socket --ctrl type=unixio,path=socket.ctrl &>log
}

# Aims Coffer and tpm2-tools at a chip, once that answers.
use_tpm() {
  export COFFER_TPM=swtpm:path=$PWD/$1/socket TPM2TOOLS_TCTI=swtpm:path=$PWD/$1/socket
  for _ in $(seq 600); do
    tpm2_getrandom 1 &>/dev/null && return
    sleep 0.1
  done
  return 1
}
