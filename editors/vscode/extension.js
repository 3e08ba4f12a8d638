// Starts `trawl lsp`, and offers its check as a command.
/* eslint-env node */
"use strict";

const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

async function stop() {
  if (client?.isRunning()) await client.stop();
}

async function start(watcher) {
  await stop();
  const settings = vscode.workspace.getConfiguration("trawl");
  const args = ["lsp", "--time", settings.get("checkTime"),
    ...settings.get("defines").flatMap((define) => ["-D", define]),
    ...settings.get("includeFolders").flatMap((folder) => ["-I", folder])];
  const kinds = [{ language: "promela" }, { language: "trawl" }, { pattern: "**/*.bpel" }];
  const documentSelector = [...kinds.map((kind) => ({ ...kind, scheme: "file" })), { language: "promela", scheme: "untitled" }];
  client = new LanguageClient("trawl", { command: settings.get("program"), args }, { documentSelector, synchronize: { fileEvents: watcher } });
  await client.start();
}

async function check() {
  const uri = vscode.window.activeTextEditor?.document.uri;
  if (!uri) return;
  const progress = { location: vscode.ProgressLocation.Notification, title: "trawl is checking the model", cancellable: true };
  const request = { command: "trawl.check", arguments: [client.code2ProtocolConverter.asUri(uri)] };
  try {
    await vscode.window.withProgress(progress, (_, cancellation) => client.sendRequest("workspace/executeCommand", request, cancellation));
  } catch (error) {
    vscode.window.showWarningMessage(`trawl: ${error.message}`);
  }
}

exports.activate = (context) => {
  const watcher = vscode.workspace.createFileSystemWatcher("**/*.{pml,prom,h,wsdl,xsd,msc}");
  context.subscriptions.push(watcher, vscode.commands.registerCommand("trawl.checkDocument", check),
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("trawl") && start(watcher)));
  return start(watcher);
};
exports.deactivate = stop;
