// Medplum's HL7 client and server, on loopback. Each prints what it read as JSON Lines.
//
//   node medplum.cjs send PORT keep|reconnect   sends the JSON list of messages on standard input
//   node medplum.cjs receive PORT               acknowledges results, until it is ended
const fs = require('node:fs');
const net = require('node:net');
const { Hl7Message } = require('@medplum/core');
const { Hl7Client, Hl7Connection } = require('@medplum/hl7');

const HOST = '127.0.0.1';
const [role, port, links] = process.argv.slice(2);
const print = (record) => console.log(JSON.stringify(record));

async function send() {
  let client;
  for (const text of JSON.parse(fs.readFileSync(0, 'utf8'))) {
    client ??= new Hl7Client({ host: HOST, port: +port, keepAlive: true });
    const msa = (await client.sendAndWait(Hl7Message.parse(text))).getSegment('MSA');
    print([msa.getComponent(1, 1), msa.getComponent(2, 1)]);
    if (links === 'reconnect') {
      await client.close();
      client = undefined;
    }
  }
  await client?.close();
}

function receive() {
  net.createServer((socket) => {
    const connection = new Hl7Connection(socket);
    connection.addEventListener('message', ({ message }) => {
      const pid = message.getSegment('PID');
      const total = message.getAllSegments('OBX').find((obx) => obx.getComponent(3, 1) === 'NEWS2');
      print([pid.getComponent(3, 1), pid.getComponent(5, 1), total?.getComponent(5, 1)]);
      connection.send(message.buildAck());
    });
  }).listen(+port, HOST);
}

({ send, receive })[role]();
