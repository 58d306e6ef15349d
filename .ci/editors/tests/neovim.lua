-- Drives the language server as a user of Neovim would. The arguments are its command.

local function await(what, condition)
  assert(vim.wait(60000, condition, 20), 'timed out: ' .. what)
end

local function expect(found, wanted)
  assert(vim.deep_equal(found, wanted), vim.inspect(found) .. ' is not ' .. vim.inspect(wanted))
end

local function put_cursor_on_add(line)
  vim.cmd('buffer main.cpp')
  vim.api.nvim_win_set_cursor(0, { line, vim.fn.getline(line):find('add') - 1 })
end

local function jump(line)
  put_cursor_on_add(line)
  vim.lsp.buf.definition()
  await('a jump', function() return vim.fn.expand('%:t') ~= 'main.cpp' end)
  return { vim.fn.expand('%:t'), vim.fn.line('.'), vim.fn.col('.') }
end

local function references(line)
  put_cursor_on_add(line)
  local found
  vim.lsp.buf.references(nil, { on_list = function(list) found = list.items end })
  await('references', function() return found ~= nil end)
  local places = vim.tbl_map(function(it)
    return ('%s:%d:%d'):format(vim.fs.basename(it.filename), it.lnum, it.col)
  end, found)
  table.sort(places)
  return places
end

for _, encoding in ipairs({ 'utf-16', 'utf-8' }) do
  vim.cmd('edit main.cpp')
  local id = vim.lsp.start({
    name = encoding,
    cmd = vim.list_slice(arg),
    root_dir = vim.fs.root(0, '.git'),
    capabilities = { general = { positionEncodings = { encoding } } },
  })
  local client = vim.lsp.get_client_by_id(id)
  await('the start', function() return #vim.lsp.get_clients({ bufnr = 0 }) == 1 end)
  expect(client.offset_encoding, encoding)

  expect(jump(3), { 'cart.cpp', 3, 12 })
  expect(references(3), { 'cart.cpp:3:12', 'cart.h:3:29', 'main.cpp:3:21' })

  vim.api.nvim_buf_set_lines(0, 2, 2, true, { '  Order next; /* 😀😀😀 */ next.add(3);' })
  expect(jump(3), { 'cart.cpp', 4, 13 })
  expect(references(3), { 'cart.cpp:4:13', 'cart.h:4:21', 'main.cpp:3:39', 'main.cpp:5:9' })

  client:stop()
  await('the end', function() return vim.lsp.get_client_by_id(id) == nil end)
  vim.cmd('silent %bwipeout!')
end
